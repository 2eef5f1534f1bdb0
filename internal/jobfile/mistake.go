package jobfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"sorsa-etl/internal/settings"
)

func (r *reader) errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.path, node.GetToken().Position.Line, fmt.Errorf(format, args...))
}

var (
	jobKeys    = keysOf(settings.Job, "sources", "budget")
	sourceKeys = keysOf(settings.Source, "kind", "targets")
	namesAKey  = regexp.MustCompile(`(?i)(^|api|[^a-z])(keys?|token)($|[^a-z])`)
)

func keysOf[T any](all []settings.Setting[T], keys ...string) []string {
	for _, s := range all {
		if s.Key != "" {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// unknownKey explains a key that is not among the valid ones for its place.
func unknownKey[T any](key string, all []settings.Setting[T], valid []string) string {
	asFlag := slices.IndexFunc(all, func(s settings.Setting[T]) bool { return s.Flag == strings.ReplaceAll(key, "_", "-") })
	switch {
	case namesAKey.MatchString(key):
		return "the API key never goes in a job file; set SORSA_API_KEY, or use --api-key-file"
	case key == "refetch":
		return "refetch is only a flag, since a job that had it would pay again at every run"
	case key == "base_url":
		return "base_url never goes in a job file, since the key is sent there; set SORSA_BASE_URL, or use --base-url"
	case asFlag >= 0:
		return fmt.Sprintf("unknown key %q; did you mean %s?", key, all[asFlag].Key)
	case slices.Contains(sourceKeys, key):
		return key + " belongs to a source; indent it under one"
	case slices.Contains(jobKeys, key):
		return key + " belongs to the whole job; move it to the top level"
	default:
		return fmt.Sprintf("unknown key %.40q; did you mean %s?", key, settings.Nearest(key, valid))
	}
}
