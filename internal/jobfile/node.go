package jobfile

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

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
