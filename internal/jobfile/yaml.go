package jobfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest job file. Long lists of targets belong in a file.
const MaxBytes = 256 << 10

// The parser's memory grows with the square of the nesting, which brackets or a
// row of dashes can make deep in few bytes.
const maxBrackets = 2000

var rowOfDashes = regexp.MustCompile(`(?m)^\s*([-?:][ \t]+){32}`)

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the job: %w; `sorsa-etl init` writes one", err)
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), MaxBytes+1))
	if err != nil {
		return nil, fmt.Errorf("read the job: %w", err)
	}
	return text, nil
}

// A job that was copied from a web page is indented with no-break spaces.
var plainSpace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

// One that was copied from a manual or a chat may still have the fence around it.
var fence = regexp.MustCompile("(?m)^```.*$")

// document returns the root of the one YAML document in a text.
func document(path string, raw []byte) (ast.Node, error) {
	text := fence.ReplaceAllString(plainSpace.Replace(string(raw)), "")
	if len(raw) > MaxBytes || strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets {
		return nil, fmt.Errorf("%s is larger than %d KiB or has more than %d brackets; keep long lists in a file of their own", path, MaxBytes>>10, maxBrackets)
	}
	if at := rowOfDashes.FindStringIndex(text); at != nil {
		return nil, fmt.Errorf("%s:%d: lists are nested too deep; start a comment with #", path, 1+strings.Count(text[:at[1]], "\n"))
	}
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, syntaxError(path, text, err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s should hold one job; `sorsa-etl init` writes an example", path)
	}
	return documents[0].Body, nil
}

func syntaxError(path, text string, err error) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return fmt.Errorf("%s is not valid YAML: %w", path, err)
	}
	message, number := strings.ReplaceAll(syntax.GetMessage(), "\n", " "), syntax.GetToken().Position.Line
	lines := strings.Split(text, "\n")
	return fmt.Errorf("%s:%d: not valid YAML: %.200s%s", path, number, message, syntaxHint(message, lines[max(1, min(number, len(lines)))-1]))
}

func syntaxHint(message, line string) string {
	switch {
	case strings.Contains(message, "@"):
		return `; put a handle in quotes, as in "@duckdb", or leave the @ out`
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "; indent with spaces, not tabs"
	case strings.Contains(line, `\`):
		return "; put a value that has a backslash in single quotes"
	case strings.Contains(message, "already defined"):
		return "; give each key once, and start each source with a dash"
	default:
		return "; check the indentation, and put a value that has a colon, a # or quotes in single quotes"
	}
}

// maxHops bounds how far aliases and merges are followed, since they can loop.
const maxHops = 8

// plain returns the node behind any anchor, alias or tag.
func (r *reader) plain(node ast.Node) ast.Node {
	for range maxHops {
		switch n := node.(type) {
		case *ast.AnchorNode:
			node = n.Value
		case *ast.TagNode:
			node = n.Value
		case *ast.AliasNode:
			anchored, ok := r.anchors[n.Value.GetToken().Value]
			if !ok {
				return node
			}
			node = anchored
		}
	}
	return node
}

// eachEntry calls each for the entries of a mapping, merged ones first.
func (r *reader) eachEntry(node ast.Node, each func(key string, entry *ast.MappingValueNode) error) error {
	entries, err := r.entries(node, 0)
	for _, entry := range entries {
		if err == nil {
			err = each(entry.Key.GetToken().Value, entry)
		}
	}
	return err
}

func (r *reader) entries(node ast.Node, hops int) (entries []*ast.MappingValueNode, err error) {
	mapping, ok := r.plain(node).(*ast.MappingNode)
	if !ok || hops > maxHops {
		return nil, r.errorAt(node, "expected keys with values here, such as `kind: search` in a source or `run: 2000` in the budget")
	}
	own := slices.Clone(mapping.Values)
	if i := slices.IndexFunc(own, func(e *ast.MappingValueNode) bool { return e.Key.IsMergeKey() }); i >= 0 {
		entries, err = r.entries(own[i].Value, hops+1)
		own = slices.Delete(own, i, i+1)
	}
	return append(entries, own...), err
}

// items returns the values of a list, or a lone value, or nothing for nil.
func (r *reader) items(node ast.Node) []ast.Node {
	switch n := r.plain(node).(type) {
	case nil:
		return nil
	case *ast.SequenceNode:
		return n.Values
	default:
		return []ast.Node{node}
	}
}

var hashtag = regexp.MustCompile(`^[\pL\pN_]+`)

// refuseLostHashtags finds a query such as `kiwi #harvest`, of which YAML keeps only the start.
func (r *reader) refuseLostHashtags(queries []ast.Node) error {
	for _, node := range queries {
		value := r.plain(node).GetToken()
		comment := value.Next
		isBare := value.Indicator == token.NotIndicator
		if !isBare || comment == nil || comment.Type != token.CommentType || comment.Position.Line != value.Position.Line {
			continue
		}
		if tag := hashtag.FindString(comment.Value); tag != "" {
			return r.errorAt(node, "#%.40s would be dropped as a comment; put the query in quotes, or a space after the # of a comment", tag)
		}
	}
	return nil
}

// scalar returns a value as it was typed, whatever type YAML would give it.
func (r *reader) scalar(node ast.Node, what string) (string, error) {
	switch n := r.plain(node).(type) {
	case *ast.StringNode:
		if strings.ContainsRune(n.Value, '\uFFFD') {
			return "", r.errorAt(node, "%s is not UTF-8 text; save the file as UTF-8", what)
		}
		return n.Value, nil
	case *ast.LiteralNode:
		return r.scalar(n.Value, what)
	case *ast.NullNode:
		return "", r.errorAt(node, `%s has no value; a # starts a comment, so put "#tag" in quotes`, what)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		return n.GetToken().Value, nil
	case *ast.AliasNode:
		return "", r.errorAt(node, "%s starts with *, which names an anchor that is not there; put it in quotes", what)
	default:
		return "", r.errorAt(node, "%s takes one value; put it in quotes if it has a colon, a comma or brackets", what)
	}
}
