package extract

import (
	"reflect"
	"testing"
)

func TestScanReadsWhatAWalkNeeds(t *testing.T) {
	uncounted := func(id int64) Account { return Account{ID: id, Followers: -1, Following: -1, Tweets: -1} }
	for _, c := range []struct {
		name     string
		endpoint Endpoint
		body     string
		want     listing
	}{
		{"a tweet and its author", SearchTweets,
			`{"tweets":[{"id":"7","created_at":"Fri Jan 01 00:00:00 +0000 2010","user":{"id":"3"},"quoted_status":{"id":"8"}}],"next_cursor":"c"}`,
			listing{items: []Item{{ID: 7, Second: 1262304000, Account: uncounted(3)}}, cursor: "c"}},
		{"the time in an id", SearchTweets, `{"tweets":[{"id":"1800000000000000000"}]}`,
			listing{items: []Item{{ID: 1800000000000000000, Second: 1717988417}}}},
		{"an old id has no time", SearchTweets, `{"tweets":[{"id":7}]}`, listing{items: []Item{{ID: 7}}}},
		{"an account", Followers,
			`{"users":[{"id":"3","username":"Demo_A","protected":true,"followers_count":0,"followings_count":"5","tweets_count":null}]}`,
			listing{items: []Item{{ID: 3, Account: Account{ID: 3, Handle: "Demo_A", Protected: true, Followers: 0, Following: 5, Tweets: -1}}}}},
		{"junk among the items", Followers, `{"users":[{"id":""},null,"x",{"id":"3"}]}`, listing{items: []Item{{ID: 3, Account: uncounted(3)}}, junk: 3}},
		{"an empty last page", Followers, `{"users":[],"next_cursor":null}`, listing{}},
		{"a null list", Followers, `{"users":null}` + "\n", listing{}},
		{"only a live cursor", Followers, `{"next_cursor":12345}`, listing{cursor: "12345"}},
		{"trends have no ids", Trends, `{"trends":[{"name":"a"},{"name":"b"}]}`, listing{facts: 2}},
		{"one object", Score, `{"score":1.5}`, listing{facts: 1}},
		{"a check that says yes", CheckRetweet, `{"retweet":true,"next_cursor":"c"}`, listing{facts: 1, cursor: "c", answered: true}},
		{"a check that says not yet", CheckRetweet, `{"retweet":false,"next_cursor":"c"}`, listing{cursor: "c"}},
		{"a check that says no", CheckRetweet, `{"retweet":false}`, listing{facts: 1}},
	} {
		if got, err := c.endpoint.scan([]byte(c.body), false); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v; want %+v", c.name, got, err, c.want)
		}
	}
}

func TestScanNeverTakesABrokenBodyForAnEmptyPage(t *testing.T) {
	for _, body := range []string{
		``, `{}`, `[]`, `null`, `<html>busy</html>`, `{"message":"busy"}`, `{"error":"busy","next_cursor":"0"}`,
		`{"users":[{"id":"3"}`, `{"users":[]} {"users":[]}`,
	} {
		for _, endpoint := range []Endpoint{Followers, Score} {
			if got, err := endpoint.scan([]byte(body), false); err == nil {
				t.Errorf("%s: %q gave %+v", endpoint.Path, body, got)
			}
		}
	}
	for _, body := range []string{`{"tweets":[]}`, `{"users":{}}`} {
		if got, err := Followers.scan([]byte(body), false); err == nil {
			t.Errorf("%q gave %+v", body, got)
		}
	}
}

func TestScanTakesABareBatch(t *testing.T) {
	for body, want := range map[string]int{`[]`: 0, `null`: 0, `[{"id":"3"}]`: 1, `{"users":[{"id":"3"}]}`: 1} {
		if got, err := InfoBatch.scan([]byte(body), true); err != nil || len(got.items) != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
	for _, body := range []string{``, `{}`, `[] []`, `[{"id":"3"}`, `busy`} {
		if got, err := InfoBatch.scan([]byte(body), true); err == nil {
			t.Errorf("%q gave %+v", body, got)
		}
	}
}

func TestOnlyAPageOfNothingButJunkIsUnreadable(t *testing.T) {
	for body, want := range map[string]bool{`{"users":[]}`: false, `{"users":[{"id":""},{"id":"3"}]}`: false, `{"users":[{"id":""}]}`: true} {
		if got, err := Followers.scan([]byte(body), false); err != nil || got.unreadable() != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}
