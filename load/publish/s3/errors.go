package s3

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

const codeOverlap = "ConditionalRequestConflict"

const (
	checkKeys   = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
	checkAccess = "allow these credentials to list the bucket, and to get, put and delete under the prefix"
	checkRegion = "set AWS_REGION to the bucket's region"
)

// remedies is keyed by S3 error code.
var remedies = map[string]string{
	"NoSuchBucket":                 "create the bucket, or correct its name",
	"InvalidAccessKeyId":           checkKeys,
	"SignatureDoesNotMatch":        checkKeys,
	"ExpiredToken":                 "renew the AWS credentials",
	"AccessDenied":                 checkAccess,
	"Forbidden":                    checkAccess,
	"PermanentRedirect":            checkRegion,
	"AuthorizationHeaderMalformed": checkRegion,
	"RequestTimeTooSkewed":         "set this machine's clock",
	"NotImplemented":               "use a store that supports conditional writes",
}

// storeError replaces the SDK's long message with one line for a person.
type storeError struct {
	cause error
	line  string
}

func (e *storeError) Error() string { return e.line }
func (e *storeError) Unwrap() error { return e.cause }

// explain classifies an SDK error and adds its remedy.
func explain(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return &storeError{err, oneLine(send.Err.Error()) + "; check the network and AWS_ENDPOINT_URL"}
	}
	api, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return &storeError{err, oneLine(err.Error())}
	}
	switch code := api.ErrorCode(); {
	case code == "NoSuchKey" || code == "NotFound":
		return fs.ErrNotExist
	case code == "PreconditionFailed" || code == codeOverlap:
		return errConflict
	case remedies[code] != "":
		return &storeError{err, "the store answered " + code + "; " + remedies[code]}
	default:
		return &storeError{err, oneLine("the store answered " + code + ": " + api.ErrorMessage())}
	}
}

// explainWrite allows for S3 answering 404 to If-Match on a deleted object.
func explainWrite(err error) error {
	err = explain(err)
	if errors.Is(err, fs.ErrNotExist) {
		return errConflict
	}
	return err
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
