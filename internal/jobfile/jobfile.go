// Package jobfile reads a job from YAML. It works on the syntax tree, so that
// each mistake has its line, and an id keeps every digit that was typed.
package jobfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"sorsa-etl/internal/settings"
	"sorsa-etl/internal/targets"
	"sorsa-etl/pipeline/plan"
)

// Read parses a job file. Its errors are one line, with the place.
func Read(path string) (plan.Job, error) {
	text, err := readText(path)
	if err != nil {
		return plan.Job{}, err
	}
	return Parse(path, text)
}

// Parse reads a job from text. Paths in it are relative to path.
func Parse(path string, text []byte) (plan.Job, error) {
	r := &reader{path: path, job: plan.NewJob(), anchors: make(map[string]ast.Node)}
	r.job.Warehouse = r.resolve(r.job.Warehouse)
	root, err := document(path, text)
	if err != nil {
		return r.job, err
	}
	for _, node := range ast.Filter(ast.AnchorType, root) {
		anchor := node.(*ast.AnchorNode)
		r.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	if err := r.readJob(root); err != nil {
		return r.job, err
	}
	if len(r.job.Sources) == 0 {
		return r.job, fmt.Errorf("%s has no sources; `sorsa-etl init` writes an example", path)
	}
	return r.job, nil
}

type reader struct {
	path    string
	job     plan.Job
	anchors map[string]ast.Node
}

// resolve makes a path relative to the job file, since cron's folder is arbitrary.
func (r *reader) resolve(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	if path == "-" || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.path), path)
}

func (r *reader) readJob(node ast.Node) error {
	return r.eachEntry(node, func(key string, entry *ast.MappingValueNode) error {
		switch key {
		case "sources":
			return r.readSources(entry)
		case "budget":
			return r.eachEntry(entry.Value, func(key string, entry *ast.MappingValueNode) error {
				return set(r, settings.Job, &r.job, "budget."+key, entry, jobKeys)
			})
		default:
			return set(r, settings.Job, &r.job, key, entry, jobKeys)
		}
	})
}

func (r *reader) readSources(entry *ast.MappingValueNode) error {
	list, ok := r.plain(entry.Value).(*ast.SequenceNode)
	if !ok {
		return r.errorAt(entry.Key, "sources is a list: start each source with a dash")
	}
	for _, node := range list.Values {
		source, err := r.readSource(node)
		if err != nil {
			return err
		}
		r.job.Sources = append(r.job.Sources, source)
	}
	return nil
}

func (r *reader) readSource(node ast.Node) (s plan.Source, err error) {
	values := make(map[string]ast.Node)
	err = r.eachEntry(node, func(key string, entry *ast.MappingValueNode) (err error) {
		values[key] = entry.Value
		switch key {
		case "kind":
			s.Kind, err = r.readKind(entry)
		case "targets":
			s.Targets, err = r.readTargets(entry)
		default:
			err = set(r, settings.Source, &s, key, entry, sourceKeys)
		}
		return err
	})
	switch {
	case err != nil:
		return s, err
	case s.Kind == nil:
		return s, r.errorAt(node, "this source has no kind; `sorsa-etl pull --help` lists them")
	case s.Name == "":
		s.Name = s.Kind.Name
	}
	queries := r.items(values["query"])
	if s.Kind.Takes == targets.Query {
		queries = append(queries, r.items(values["targets"])...)
	}
	if err := r.refuseLostHashtags(queries); err != nil {
		return s, err
	}
	s.Place = fmt.Sprintf("%s:%d", r.path, node.GetToken().Position.Line)
	if slices.ContainsFunc(r.job.Sources, func(other plan.Source) bool { return other.Name == s.Name }) {
		return s, r.errorAt(node, "two sources are named %s; give each a name of its own", s.Name)
	}
	return s, nil
}

func (r *reader) readKind(entry *ast.MappingValueNode) (*plan.Kind, error) {
	name, err := r.scalar(entry.Value, "kind")
	if err != nil {
		return nil, err
	}
	kind, err := settings.Kind(name)
	if err != nil {
		return nil, r.errorAt(entry.Key, "%w", err)
	}
	return kind, nil
}

func (r *reader) readTargets(entry *ast.MappingValueNode) (texts []string, err error) {
	for _, node := range r.items(entry.Value) {
		target, err := r.scalar(node, "a target")
		if err != nil {
			return nil, err
		}
		texts = append(texts, target)
	}
	return texts, nil
}

// set applies one entry. valid holds the keys that its place allows.
func set[T any](r *reader, all []settings.Setting[T], into *T, key string, entry *ast.MappingValueNode, valid []string) error {
	i := slices.IndexFunc(all, func(s settings.Setting[T]) bool { return s.Key == key && key != "" })
	if i < 0 {
		return r.errorAt(entry.Key, "%s", unknownKey(key, all, valid))
	}
	text, err := r.scalar(entry.Value, key)
	if err != nil {
		return err
	}
	if all[i].IsPath {
		text = r.resolve(text)
	}
	if err := all[i].Set(into, text); err != nil {
		return r.errorAt(entry.Key, "%s: %w", key, err)
	}
	return nil
}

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
