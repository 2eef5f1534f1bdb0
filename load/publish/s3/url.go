package s3

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"sorsa-etl/load/publish"
)

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// location is a bucket and a key prefix, which is empty or ends in a slash.
type location struct{ bucket, prefix string }

func (l location) String() string {
	return strings.TrimSuffix("s3://"+l.bucket+"/"+l.prefix, "/")
}

// CheckURL reports whether New would accept url, without a connection.
func CheckURL(url string) error {
	_, err := parseURL(url)
	return err
}

// parseURL never echoes a bad URL, because it may hold credentials.
func parseURL(url string) (location, error) {
	rest, ok := strings.CutPrefix(url, "s3://")
	bucket, prefix, _ := strings.Cut(rest, "/")
	if !ok || !bucketName.MatchString(bucket) || strings.ContainsAny(prefix, "?#") {
		return location{}, fmt.Errorf("%w: write s3://bucket/prefix, and give the server and keys in AWS_ENDPOINT_URL and the other AWS variables", publish.ErrBadURL)
	}
	prefix = strings.TrimRight(prefix, "/")
	if prefix == "" {
		return location{bucket: bucket}, nil
	}
	if prefix == "." || !fs.ValidPath(prefix) {
		return location{}, fmt.Errorf(`%w: remove "//", "." and ".." from the prefix`, publish.ErrBadURL)
	}
	return location{bucket: bucket, prefix: prefix + "/"}, nil
}
