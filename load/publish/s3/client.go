package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// labelKey names the object metadata that holds a label.
const labelKey = "sorsa-etl"

type s3Store struct {
	location
	client *s3.Client
}

// connect uses the standard AWS variables and files, and checks that the bucket
// can be listed.
func connect(ctx context.Context, loc location) (*s3Store, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		t.ResponseHeaderTimeout = time.Minute
	})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(client), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, &storeError{err, oneLine(err.Error()) + "; check AWS_PROFILE and the AWS config files"}
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return nil, &storeError{err, "no AWS credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE (" + oneLine(err.Error()) + ")"}
	}
	s := &s3Store{location: loc, client: s3.NewFromConfig(cfg, suitAnyStore)}
	_, err = s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &s.prefix, MaxKeys: aws.Int32(1)})
	if err != nil {
		return nil, explain(err)
	}
	return s, nil
}

func suitAnyStore(o *s3.Options) {
	o.Region = cmp.Or(o.Region, "us-east-1")
	o.UsePathStyle = o.BaseEndpoint != nil
	// Many stores refuse the SDK's trailing checksums; Content-MD5 stands in.
	o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	// S3 answers 409 to overlapping conditional writes, and asks for a retry.
	o.Retryer = retry.AddWithErrorCodes(o.Retryer, codeOverlap)
	o.HTTPSignerV4 = encodingUnsigned{o.HTTPSignerV4}
}

// encodingUnsigned leaves Accept-Encoding out of the signature. Google's front end
// and some proxies change that header before the signature is checked.
type encodingUnsigned struct{ s3.HTTPSignerV4 }

func (s encodingUnsigned) SignHTTP(ctx context.Context, credentials aws.Credentials, r *http.Request, payloadHash, service, region string, at time.Time, options ...func(*v4.SignerOptions)) error {
	r.Header.Del("Accept-Encoding")
	// Without it, net/http would ask for gzip and unpack the answer.
	defer r.Header.Set("Accept-Encoding", "identity")
	return s.HTTPSignerV4.SignHTTP(ctx, credentials, r, payloadHash, service, region, at, options...)
}

func (s *s3Store) list(ctx context.Context) (map[string]string, error) {
	etags := map[string]string{}
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &s.prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, explain(err)
		}
		for _, o := range page.Contents {
			etags[strings.TrimPrefix(aws.ToString(o.Key), s.prefix)] = aws.ToString(o.ETag)
		}
	}
	return etags, nil
}

func (s *s3Store) head(ctx context.Context, key string) (attributes, error) {
	out, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: aws.String(s.prefix + key)})
	if err != nil {
		return attributes{}, explain(err)
	}
	return attributes{etag: aws.ToString(out.ETag), label: out.Metadata[labelKey]}, nil
}

func (s *s3Store) get(ctx context.Context, key string) (io.ReadCloser, attributes, error) {
	out, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: aws.String(s.prefix + key)})
	if err != nil {
		return nil, attributes{}, explain(err)
	}
	attrs := attributes{etag: aws.ToString(out.ETag), label: out.Metadata[labelKey]}
	if now, ok := awsmiddleware.GetServerTime(out.ResultMetadata); ok && out.LastModified != nil {
		// Both times are whole seconds.
		attrs.age = max(0, now.Sub(*out.LastModified)-time.Second)
	}
	return out.Body, attrs, nil
}

func (s *s3Store) put(ctx context.Context, w write) (string, error) {
	in := &s3.PutObjectInput{Bucket: &s.bucket, Key: aws.String(s.prefix + w.key), Body: w.body, ContentMD5: &w.md5}
	if w.label != "" {
		in.Metadata = map[string]string{labelKey: w.label}
	}
	if w.replaces == "" {
		in.IfNoneMatch = aws.String("*")
	} else {
		in.IfMatch = &w.replaces
	}
	var options []func(*s3.Options)
	if w.probe {
		options = append(options, closeConnection)
	}
	out, err := s.client.PutObject(ctx, in, options...)
	if err != nil {
		return "", explainWrite(err)
	}
	return aws.ToString(out.ETag), nil
}

// closeConnection saves the next request a retry: MinIO hangs up without notice
// after it refuses a write.
func closeConnection(o *s3.Options) {
	client := o.HTTPClient
	o.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
		r.Close = true
		return client.Do(r)
	})
}

func (s *s3Store) remove(ctx context.Context, key, etag string) error {
	_, err := s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: aws.String(s.prefix + key), IfMatch: &etag})
	if err != nil {
		return explainWrite(err)
	}
	return nil
}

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
