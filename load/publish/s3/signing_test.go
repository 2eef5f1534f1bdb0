package s3

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"sorsa-etl/test/miniotest"
)

// Google Cloud Storage changes Accept-Encoding before it checks the signature.
func TestAcceptEncodingIsSentButNotSigned(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		if !strings.Contains(signature, "SignedHeaders=") || strings.Contains(signature, "accept-encoding") || r.Header.Get("Accept-Encoding") != "identity" {
			refuse(w, http.StatusForbidden, "SignatureDoesNotMatch")
		}
	}))
	defer server.Close()
	miniotest.Setenv(t, server.URL)
	s, err := connect(t.Context(), testLocation)
	must(t, err)
	_, err = putBytes(t.Context(), s, "key", "", []byte("text"))
	must(t, err)
	_, _, err = getBytes(t.Context(), s, "key")
	must(t, err)
	_, err = s.head(t.Context(), "key")
	must(t, err)
	must(t, s.remove(t.Context(), "key", `"etag"`))
}
