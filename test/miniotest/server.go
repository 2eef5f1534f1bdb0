// Package miniotest runs a real MinIO server on loopback for tests.
package miniotest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"sorsa-etl/internal/durable"
)

const (
	accessKey = "test-user"
	secretKey = "test-password"
	region    = "us-east-1"
)

// Server is a running MinIO.
type Server struct {
	// Endpoint is the server's http:// address.
	Endpoint string
	client   *s3.Client
	buckets  atomic.Int64
}

// Start runs minio from PATH until the test ends. It skips the test unless
// SORSA_ETL_INTEGRATION is 1.
func Start(t testing.TB) *Server {
	t.Helper()
	if os.Getenv("SORSA_ETL_INTEGRATION") != "1" {
		t.Skip("needs a real MinIO: put minio on PATH and set SORSA_ETL_INTEGRATION=1")
	}
	dir, addr := t.TempDir(), freeAddress(t)
	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), "minio", "server", "--quiet", "--address", addr, filepath.Join(dir, "data"))
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = []string{
		"HOME=" + dir, "MINIO_ROOT_USER=" + accessKey, "MINIO_ROOT_PASSWORD=" + secretKey,
		"MINIO_UPDATE=off", "MINIO_BROWSER=off", "MINIO_CALLHOME_ENABLE=off",
	}
	if err := cmd.Start(); err != nil {
		t.Fatalf("start minio: %v", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // It ends by being killed.
		close(exited)
	}()
	t.Cleanup(func() { <-exited })

	s := &Server{Endpoint: "http://" + addr}
	for deadline := time.After(time.Minute); !s.ready(); {
		select {
		case <-exited:
			t.Fatalf("minio exited:\n%s", &output)
		case <-deadline:
			t.Fatal("minio did not become ready")
		case <-time.After(50 * time.Millisecond):
		}
	}
	s.client = s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint, Region: region, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	return s
}

func freeAddress(t testing.TB) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = l.Close() }()
	return l.Addr().String()
}

func (s *Server) ready() bool {
	client := http.Client{Timeout: 5 * time.Second}
	resp, err := client.Get(s.Endpoint + "/minio/health/cluster")
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

// NewBucket makes an empty bucket and returns a URL with a prefix in it.
func (s *Server) NewBucket(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("bucket-%d", s.buckets.Add(1))
	if _, err := s.client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &name}); err != nil {
		t.Fatal(err)
	}
	return "s3://" + name + "/data/x"
}

// Download copies every object under a URL from NewBucket to a new folder.
func (s *Server) Download(t testing.TB, url string) string {
	t.Helper()
	dir := t.TempDir()
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(url, "s3://")+"/", "/")
	pages := s3.NewListObjectsV2Paginator(s.client, &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix})
	for pages.HasMorePages() {
		page, err := pages.NextPage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range page.Contents {
			key := aws.ToString(o.Key)
			if err := s.save(t, bucket, key, filepath.Join(dir, strings.TrimPrefix(key, prefix))); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func (s *Server) save(t testing.TB, bucket, key, path string) error {
	out, err := s.client.GetObject(t.Context(), &s3.GetObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return err
	}
	defer func() { _ = out.Body.Close() }()
	return durable.Write(path, func(file io.Writer) error {
		_, err := io.Copy(file, out.Body)
		return err
	})
}

// Env returns the variables that send an AWS client to endpoint and nowhere else.
func Env(endpoint string) []string {
	return []string{
		"AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=" + endpoint,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false", "AWS_REGION=" + region,
		"AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + secretKey, "AWS_SESSION_TOKEN=",
		"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
		"AWS_EC2_METADATA_DISABLED=true", "AWS_WEB_IDENTITY_TOKEN_FILE=",
		"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI=", "AWS_CONTAINER_CREDENTIALS_FULL_URI=",
	}
}

// Setenv applies Env to this process until the test ends.
func Setenv(t testing.TB, endpoint string) {
	for _, pair := range Env(endpoint) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}
