// Package jobfile reads a job from YAML. It works on the syntax tree, so that
// each mistake has its line, and an id keeps every digit that was typed.
package jobfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sorsa-etl/internal/settings"
	"sorsa-etl/pipeline"
)

// MaxBytes is the largest job file. Long lists of targets belong in a file.
const MaxBytes = 256 << 10

// maxBrackets bounds the nesting that the parser is given.
const maxBrackets = 2000

// Read parses a job file. Its errors are one line, with the place.
func Read(path string) (pipeline.Job, error) {
	text, err := readText(path)
	if err != nil {
		return pipeline.Job{}, err
	}
	return Parse(path, text)
}

// Parse reads a job from text. Paths in it are relative to path.
func Parse(path string, text []byte) (pipeline.Job, error) {
	r := &reader{path: path, job: pipeline.NewJob(), anchors: make(map[string]ast.Node)}
	r.job.Warehouse = r.resolve(r.job.Warehouse)
	file, err := parser.ParseBytes(text, 0)
	if err != nil {
		return r.job, r.syntaxError(err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(documents) != 1 {
		return r.job, fmt.Errorf("%s should hold one job; `sorsa-etl init` writes an example", path)
	}
	for _, node := range ast.Filter(ast.AnchorType, documents[0].Body) {
		anchor := node.(*ast.AnchorNode)
		r.anchors[anchor.Name.GetToken().Value] = anchor.Value
	}
	if err := r.readJob(documents[0].Body); err != nil {
		return r.job, err
	}
	if len(r.job.Sources) == 0 {
		return r.job, fmt.Errorf("%s has no sources; `sorsa-etl init` writes an example", path)
	}
	return r.job, nil
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the job: %w", err)
	}
	defer func() { _ = file.Close() }()
	decoded, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(decoded))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read the job: %w", err)
	case len(decoded) > MaxBytes || strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets:
		return nil, fmt.Errorf("%s is larger than %d KiB or has more than %d brackets; keep long lists in a file of their own", path, MaxBytes>>10, maxBrackets)
	}
	return []byte(text), nil
}

type reader struct {
	path    string
	job     pipeline.Job
	anchors map[string]ast.Node
}

func (r *reader) syntaxError(err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return fmt.Errorf("%s is not valid YAML: %w", r.path, err)
	}
	hint := ""
	if strings.Contains(syntax.GetMessage(), "@") {
		hint = `; put a handle in quotes, as in "@duckdb", or leave the @ out`
	}
	return fmt.Errorf("%s:%d: not valid YAML: %s%s", r.path, syntax.GetToken().Position.Line, syntax.GetMessage(), hint)
}

func (r *reader) errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.path, node.GetToken().Position.Line, fmt.Errorf(format, args...))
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
				return set(r, settings.Job, &r.job, "budget."+key, entry)
			})
		default:
			return set(r, settings.Job, &r.job, key, entry, "sources", "budget")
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

func (r *reader) readSource(node ast.Node) (s pipeline.Source, err error) {
	err = r.eachEntry(node, func(key string, entry *ast.MappingValueNode) (err error) {
		switch key {
		case "kind":
			s.Kind, err = r.readKind(entry)
		case "targets":
			s.Targets, err = r.readTargets(entry)
		default:
			err = set(r, settings.Source, &s, key, entry, "kind", "targets")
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
	s.Place = fmt.Sprintf("%s:%d", r.path, node.GetToken().Position.Line)
	if slices.ContainsFunc(r.job.Sources, func(other pipeline.Source) bool { return other.Name == s.Name }) {
		return s, r.errorAt(node, "two sources are named %s; give each a name of its own", s.Name)
	}
	return s, nil
}

func (r *reader) readKind(entry *ast.MappingValueNode) (*pipeline.Kind, error) {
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

func (r *reader) readTargets(entry *ast.MappingValueNode) (targets []string, err error) {
	nodes := []ast.Node{entry.Value}
	if list, ok := r.plain(entry.Value).(*ast.SequenceNode); ok {
		nodes = list.Values
	}
	for _, node := range nodes {
		target, err := r.scalar(node, "a target")
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// set applies one entry. others are the keys that the caller reads itself.
func set[T any](r *reader, all []settings.Setting[T], into *T, key string, entry *ast.MappingValueNode, others ...string) error {
	i := slices.IndexFunc(all, func(s settings.Setting[T]) bool { return s.Key == key && key != "" })
	if i < 0 {
		return r.errorAt(entry.Key, "%s", unknownKey(key, all, others))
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

func unknownKey[T any](key string, all []settings.Setting[T], names []string) string {
	switch spelled := strings.ReplaceAll(strings.ToLower(key), "_", "-"); {
	case strings.Contains(spelled, "key"):
		return "the API key never goes in a job file; set SORSA_API_KEY, or use --api-key-file"
	case key == "refetch":
		return "refetch is only a flag, since a job that had it would pay again at every run"
	}
	for _, s := range all {
		if s.Flag == strings.ReplaceAll(key, "_", "-") {
			return fmt.Sprintf("unknown key %q; did you mean %s?", key, s.Key)
		}
		if s.Key != "" {
			names = append(names, s.Key)
		}
	}
	if slices.ContainsFunc(settings.Source, func(s settings.Setting[pipeline.Source]) bool { return s.Key == key }) {
		return key + " belongs to a source; indent it under one"
	}
	if slices.ContainsFunc(settings.Job, func(s settings.Setting[pipeline.Job]) bool { return s.Key == key }) {
		return key + " belongs to the whole job; move it to the top level"
	}
	return fmt.Sprintf("unknown key %.40q; did you mean %s?", key, settings.Nearest(key, names))
}
