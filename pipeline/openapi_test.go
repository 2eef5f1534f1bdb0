package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

var unneededOperations = map[string]string{
	"/info":                         "/info-batch gives a hundred for the same price",
	"/tweet-info":                   "/tweet-info-bulk gives a hundred for the same price",
	"/username-to-id/{user_handle}": "/info-batch resolves a hundred handles, and gives their profiles",
	"/id-to-username/{user_id}":     "/info-batch resolves a hundred ids, and gives their profiles",
	"/link-to-id":                   "a profile link is read locally, and then resolved as a handle",
}

// checkAgainstSpec also refuses an input that the spec lacks, which the API
// would ignore without a word.
func checkAgainstSpec(spec *openapi3.T, path string, request *http.Request) error {
	item := spec.Paths.Value(path)
	if item == nil || item.GetOperation(request.Method) == nil {
		return fmt.Errorf("the spec has no %s", request.Method)
	}
	operation := item.GetOperation(request.Method)
	for name := range request.URL.Query() {
		if operation.Parameters.GetByInAndName("query", name) == nil {
			return fmt.Errorf("the spec has no parameter %s", name)
		}
	}
	var fields map[string]any
	if body := peekBody(request); len(body) > 0 {
		if err := json.Unmarshal(body, &fields); err != nil {
			return err
		}
	}
	for name := range fields {
		if bodyFields(operation)[name] == nil {
			return fmt.Errorf("the spec has no field %s", name)
		}
	}
	return openapi3filter.ValidateRequest(request.Context(), &openapi3filter.RequestValidationInput{
		Request: request, Route: &routers.Route{Spec: spec, Path: path, PathItem: item, Method: request.Method, Operation: operation},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	})
}

func bodyFields(operation *openapi3.Operation) openapi3.Schemas {
	if operation.RequestBody == nil {
		return nil
	}
	return operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Properties
}

// loadSpec reads the spec, with every cursor as the opaque text that it really is.
func loadSpec(t *testing.T) *openapi3.T {
	spec, err := openapi3.NewLoader().LoadFromFile(apptest.Shared(t, "sorsa/openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	for _, item := range spec.Paths.Map() {
		for _, operation := range item.Operations() {
			if cursor := operation.Parameters.GetByInAndName("query", "next_cursor"); cursor != nil {
				cursor.Schema = openapi3.NewStringSchema().NewRef()
			}
			if fields := bodyFields(operation); fields["next_cursor"] != nil {
				fields["next_cursor"] = openapi3.NewStringSchema().NewRef()
			}
		}
	}
	return spec
}

func TestRequestsFollowTheSpecAndUseAllOfIt(t *testing.T) {
	spec := loadSpec(t)
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		var used sync.Map
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			path := strings.TrimPrefix(request.URL.Path, "/v3")
			used.Store(path, true)
			if err := checkAgainstSpec(spec, path, request); err != nil {
				r.T.Errorf("%s: %v", path, err)
			}
			r.API.ServeHTTP(w, request)
		})
		job, _ := everyKind(r)
		r.Must(pipeline.Done, "run", job)
		r.Must(pipeline.Done, "pull", "mentions", accountID(r, "demo_a"), "--since", "2020-01-01", "--until", "2020-02-01")
		for path := range spec.Paths.Map() {
			if _, isUsed := used.Load(path); isUsed == (unneededOperations[path] != "") {
				r.T.Errorf("%s must be either used or listed as not needed", path)
			}
		}
	})
}
