package sandbox

import (
	"bytes"
	"unicode/utf8"
)

var (
	cashtags = []string{" $FAKE", " $MOCK", " $DEMO"}
	// linkSeparators is what comes between the last word and a link: often no space.
	linkSeparators = []string{" ", " ", " ", "\n", " 🔗", ":", ".", ""}
)

func (w *World) text(r ref) string { return string(w.appendText(nil, r)) }

// appendText appends the true, unescaped text of r.
func (w *World) appendText(b []byte, r ref) []byte {
	p := &w.posts[r]
	if p.kind == retweet {
		return w.appendRetweetText(b, r)
	}
	if to := w.addressee(r); to != none {
		b = append(w.appendHandleIn(append(b, '@'), to, r), ' ')
	}
	if p.flags&hasOwnText != 0 {
		return append(b, w.texts[r]...)
	}
	d := w.random(forText, r)
	b = w.vocab.appendFiller(b, &d, 2+d.below(24))
	b = w.appendSubjects(b, r, &d)
	b = w.vocab.appendFiller(append(b, ' '), &d, 1+d.below(24))
	return w.appendTrimmings(b, &d)
}

// appendSubjects appends the topic and the account that r is about.
func (w *World) appendSubjects(b []byte, r ref, d *random) []byte {
	p := &w.posts[r]
	if phrase := w.topics[p.topic].phrase; phrase != "" {
		b = append(b, ' ')
		if d.oneIn(5) && !isSign(phrase[0]) {
			b = append(b, '#')
		}
		b = append(b, phrase...)
	}
	if p.mention != none {
		b = w.appendHandleIn(append(b, " @"...), p.mention, r)
	}
	return b
}

func (w *World) appendTrimmings(b []byte, d *random) []byte {
	if d.oneIn(3) {
		b = append(append(b, d.pick(linkSeparators)...), "https://links.site.example.com/"...)
		b = d.appendCode(b, 8)
		if d.oneIn(5) {
			b = append(b, "?a=1&copy=2"...)
		}
	}
	for range d.skewed(4) {
		const common, tags = 100, 60
		b = append(append(b, " #"...), w.vocab.plain[common+d.skewed(tags)]...)
	}
	if d.oneIn(25) {
		b = append(b, d.pick(cashtags)...)
	}
	return b
}

// appendRetweetText appends "RT @author: " and the start of the original.
func (w *World) appendRetweetText(b []byte, r ref) []byte {
	const room = 120
	original := w.posts[r].parent
	b = append(w.appendHandleIn(append(b, "RT @"...), w.posts[original].author, r), ": "...)
	start := len(b)
	b = w.appendText(b, original)
	if len(b)-start <= room {
		return b
	}
	return append(b[:start+cutPoint(b[start:], room)], "…"...)
}

// cutPoint finds where to shorten text so that it does not end in a link, since
// it would be unclear whether the ellipsis is part of the link.
func cutPoint(text []byte, room int) int {
	if link := bytes.Index(text, []byte("https://")); link >= 0 {
		room = min(room, link)
	}
	if space := bytes.LastIndexByte(text[:room], ' '); space >= 0 {
		return space
	}
	for room > 0 && !utf8.RuneStart(text[room]) {
		room--
	}
	return room
}
