// Package docs_test holds the README, docs/ and examples/ to what the program does.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// root is absolute, because some tests change folder.
var root, _ = filepath.Abs(filepath.Join("..", ".."))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// read returns a file of the repository.
func read(name string) string { return string(must(os.ReadFile(filepath.Join(root, name)))) }

func glob(pattern string) (names []string) {
	for _, path := range must(filepath.Glob(filepath.Join(root, pattern))) {
		names = append(names, must(filepath.Rel(root, path)))
	}
	return names
}

func pages() []string { return append([]string{"README.md", "CHANGELOG.md"}, glob("docs/*.md")...) }

// captures returns the first group of every match.
func captures(pattern *regexp.Regexp, text string) (all []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		all = append(all, match[1])
	}
	return all
}

var fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// blocks returns the fenced blocks that are in one of these languages.
func blocks(text string, languages ...string) (found []string) {
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		if slices.Contains(languages, match[1]) {
			found = append(found, match[2])
		}
	}
	return found
}

// sections returns the text under each second-level heading.
func sections(text string) map[string]string {
	all := make(map[string]string)
	for _, section := range strings.Split(text, "\n## ")[1:] {
		heading, body, _ := strings.Cut(section, "\n")
		all[heading] = body
	}
	return all
}

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

func prose(page string) string { return fence.ReplaceAllString(read(page), "") }

// anchorOf names a heading as GitHub does.
func anchorOf(title string) string {
	return strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func TestRelativeLinksResolve(t *testing.T) {
	for _, page := range pages() {
		for _, target := range captures(link, prose(page)) {
			if strings.Contains(target, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(target, "#")
			linked := page
			if file != "" {
				linked = filepath.Join(filepath.Dir(page), file)
			}
			isAnchor := func(title string) bool { return anchorOf(title) == anchor }
			if _, err := os.Stat(filepath.Join(root, linked)); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, target)
			} else if anchor != "" && !slices.ContainsFunc(captures(heading, prose(linked)), isAnchor) {
				t.Errorf("%s links to %s, which has no such heading", page, target)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	listed := captures(link, sections(read("README.md"))["Manual"])
	for _, page := range glob("docs/*.md") {
		if !slices.Contains(listed, page) {
			t.Errorf("the README's table lacks %s", page)
		}
	}
}
