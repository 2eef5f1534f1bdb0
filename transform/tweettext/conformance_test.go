package tweettext

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
)

const conformancePath = "../../../shared/twitter-text/extract.yml"

type conformanceCase[T any] struct {
	Description, Text string
	Expected          []T
}

type indexedURL struct{ URL string }

type conformanceSuite struct {
	Mentions    []conformanceCase[string]
	Hashtags    []conformanceCase[string]
	Astral      []conformanceCase[string] `yaml:"hashtags_from_astral"`
	Cashtags    []conformanceCase[string]
	URLs        []conformanceCase[string]
	ShortURLs   []conformanceCase[string]     `yaml:"tco_urls_with_params"`
	Indexed     []conformanceCase[indexedURL] `yaml:"urls_with_indices"`
	Directional []conformanceCase[indexedURL] `yaml:"urls_with_directional_markers"`
}

func TestConformance(t *testing.T) {
	data, err := os.ReadFile(conformancePath)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("twitter-text's conformance cases are not at %s", conformancePath)
	}
	var file struct{ Tests conformanceSuite }
	if err := errors.Join(err, yaml.Unmarshal(data, &file)); err != nil {
		t.Fatal(err)
	}
	suite := file.Tests
	hashtags := func(e Entities) []string { return e.Hashtags }
	urls := func(e Entities) []string { return e.URLs }
	conform(t, "mentions", suite.Mentions, func(e Entities) []string { return e.Mentions })
	conform(t, "hashtags", suite.Hashtags, hashtags)
	conform(t, "astral", suite.Astral, hashtags)
	conform(t, "cashtags", suite.Cashtags, func(e Entities) []string { return e.Cashtags })
	conform(t, "urls", withScheme(suite.URLs), urls)
	conform(t, "short urls", suite.ShortURLs, urls)
	conform(t, "indexed urls", withScheme(withoutIndices(suite.Indexed)), urls)
	conform(t, "directional urls", withScheme(withoutIndices(suite.Directional)), urls)
}

func conform(t *testing.T, name string, cases []conformanceCase[string], pick func(Entities) []string) {
	t.Run(name, func(t *testing.T) {
		if len(cases) == 0 {
			t.Fatal("no cases were read")
		}
		for _, c := range cases {
			if got := pick(Extract(c.Text)); !slices.Equal(got, c.Expected) {
				t.Errorf("%s: %q gave %q, want %q", c.Description, c.Text, got, c.Expected)
			}
		}
	})
}

func withScheme(cases []conformanceCase[string]) []conformanceCase[string] {
	for i, c := range cases {
		cases[i].Expected = slices.DeleteFunc(c.Expected, func(u string) bool { return !strings.HasPrefix(u, "http") })
	}
	return cases
}

func withoutIndices(cases []conformanceCase[indexedURL]) []conformanceCase[string] {
	plain := make([]conformanceCase[string], len(cases))
	for i, c := range cases {
		plain[i] = conformanceCase[string]{Description: c.Description, Text: c.Text}
		for _, e := range c.Expected {
			plain[i].Expected = append(plain[i].Expected, e.URL)
		}
	}
	return plain
}
