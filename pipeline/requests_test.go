package pipeline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"sorsa-etl/internal/apptest"
	"sorsa-etl/internal/sandbox"
	"sorsa-etl/pipeline"
)

// operation is what the API takes at one path. It is written down apart from
// both the client and the sandbox, and needs no copy of the vendor's spec.
type operation struct {
	method string
	// needs lists the required inputs. Of "a|b" exactly one is sent, and "a=b" must have that value.
	needs    string
	optional string
}

const (
	anAccount = "username|user_id|user_link"
	aCursor   = "next_cursor"
	// The default order leaves tweets out.
	newestFirst = "order=latest"
)

var operations = map[string]operation{
	"/key-usage-info":     {"GET", "", ""},
	"/info-batch":         {"GET", "usernames|user_ids", ""},
	"/about":              {"GET", anAccount, ""},
	"/followers":          {"GET", anAccount, aCursor},
	"/follows":            {"GET", anAccount, aCursor},
	"/verified-followers": {"GET", anAccount, aCursor},

	"/tweet-info-bulk": {"POST", "tweet_links", ""},
	"/user-tweets":     {"POST", anAccount, aCursor},
	"/comments":        {"POST", "tweet_link order_by=Recency", aCursor},
	"/quotes":          {"POST", "tweet_link", aCursor},
	"/retweeters":      {"POST", "tweet_link", aCursor},
	"/article":         {"POST", "tweet_link", ""},
	"/search-tweets":   {"POST", "query " + newestFirst, aCursor},
	"/mentions":        {"POST", "query " + newestFirst, aCursor + " since_date until_date min_likes min_replies min_retweets"},
	"/search-users":    {"POST", "query", aCursor},

	"/list-members":            {"GET", "list_id", aCursor},
	"/list-tweets":             {"GET", "list_id", aCursor},
	"/list-followers":          {"GET", "list_link", aCursor},
	"/community-tweets":        {"POST", "community_id " + newestFirst, aCursor},
	"/community-search-tweets": {"POST", "community_link query " + newestFirst, aCursor},
	"/community-members":       {"POST", "community_link", aCursor},
	"/trends":                  {"GET", "woeid", ""},
	"/spaces":                  {"GET", "id|link", ""},

	"/check-follow":           {"POST", "username_1|user_id_1|user_link_1 username_2|user_id_2|user_link_2", ""},
	"/check-comment":          {"GET", "tweet_link " + anAccount, ""},
	"/check-quoted":           {"POST", "tweet_link " + anAccount, ""},
	"/check-retweet":          {"POST", "tweet_link " + anAccount, aCursor},
	"/check-community-member": {"POST", "community_id " + anAccount, ""},

	"/score":            {"GET", anAccount, ""},
	"/score-changes":    {"GET", anAccount, ""},
	"/followers-stats":  {"GET", anAccount, ""},
	"/top-followers":    {"GET", anAccount, ""},
	"/top-following":    {"GET", anAccount, ""},
	"/new-followers-7d": {"GET", anAccount, ""},
	"/new-following-7d": {"GET", anAccount, ""},
}

// batchInputs take up to a hundred values; every other input takes one.
var batchInputs = []string{"usernames", "user_ids", "tweet_links"}

// sentInputs reads the query string of a GET, or the JSON body of a POST.
func sentInputs(request *http.Request) (url.Values, error) {
	body := peekBody(request)
	if request.Method == http.MethodGet && len(body) == 0 {
		return request.URL.Query(), nil
	}
	if request.Method == http.MethodGet || request.URL.RawQuery != "" {
		return nil, fmt.Errorf("a %s has its inputs in the wrong place", request.Method)
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, err
	}
	inputs := url.Values{}
	for name, field := range fields {
		values := []string{""}
		var into any = &values[0]
		if slices.Contains(batchInputs, name) {
			into = &values
		}
		if err := json.Unmarshal(field, into); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		inputs[name] = values
	}
	return inputs, nil
}

func (o operation) check(request *http.Request) error {
	if request.Method != o.method {
		return fmt.Errorf("the method is %s, want %q", request.Method, o.method)
	}
	inputs, err := sentInputs(request)
	if err != nil {
		return err
	}
	for name, values := range inputs {
		isBatch := slices.Contains(batchInputs, name)
		if len(values) > 100 || !isBatch && len(values) > 1 || slices.Contains(values, "") || isBatch && strings.Contains(values[0], ",") {
			return fmt.Errorf("%s is %q", name, values)
		}
	}
	for need := range strings.FieldsSeq(o.needs) {
		names, value, isFixed := strings.Cut(need, "=")
		sent := slices.DeleteFunc(strings.Split(names, "|"), func(name string) bool { return !inputs.Has(name) })
		if len(sent) != 1 || isFixed && inputs.Get(sent[0]) != value {
			return fmt.Errorf("want %s in %v", need, inputs)
		}
		inputs.Del(sent[0])
	}
	for name := range strings.FieldsSeq(o.optional) {
		inputs.Del(name)
	}
	if len(inputs) > 0 {
		return fmt.Errorf("the API would ignore %v", slices.Sorted(maps.Keys(inputs)))
	}
	return nil
}

func TestRequestsHaveTheMethodsAndInputsThatTheAPITakes(t *testing.T) {
	inWorld(t, sandbox.Config{}, func(r *apptest.Rig) {
		var used sync.Map
		r.Handler = http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			path := strings.TrimPrefix(request.URL.Path, "/v3")
			used.Store(path, true)
			if err := operations[path].check(request); err != nil {
				r.T.Errorf("%s: %v", path, err)
			}
			r.API.ServeHTTP(w, request)
		})
		job, _ := everyKind(r)
		r.Must(pipeline.Done, "run", job)
		r.Must(pipeline.Done, "pull", "mentions", accountID(r, "demo_a"), "--since", "2020-01-01", "--until", "2020-02-01")
		for path := range operations {
			if _, isUsed := used.Load(path); !isUsed {
				r.T.Errorf("%s was never asked", path)
			}
		}
	})
}
