package sandbox

import (
	"strconv"
	"sync"
	"time"
)

// encoder appends JSON. It is written by hand because benchmarks share their
// cores with the sandbox, and reflection would cost more than the client does.
//
// A method's key is everything before the value, such as `,"id":`.
type encoder struct {
	buf     []byte
	scratch []byte // for building a string before it is escaped
}

var encoders = sync.Pool{New: func() any { return &encoder{scratch: make([]byte, 0, 4096)} }}

func newEncoder() *encoder {
	e := encoders.Get().(*encoder)
	e.buf = e.buf[:0]
	return e
}

func (e *encoder) release() { encoders.Put(e) }

func (e *encoder) raw(s string) { e.buf = append(e.buf, s...) }

func (e *encoder) int(key string, n int64) { e.buf = strconv.AppendInt(append(e.buf, key...), n, 10) }

func (e *encoder) count(key string, n int) { e.int(key, int64(n)) }

func (e *encoder) intOrNull(key string, n int64, known bool) {
	if known {
		e.int(key, n)
	} else {
		e.null(key)
	}
}

func (e *encoder) float(key string, f float64) {
	e.buf = strconv.AppendFloat(append(e.buf, key...), f, 'f', -1, 64)
}

func (e *encoder) bool(key string, v bool) { e.buf = strconv.AppendBool(append(e.buf, key...), v) }

func (e *encoder) null(key string) { e.buf = append(append(e.buf, key...), "null"...) }

// open starts a string and returns the buffer for the caller to extend and pass
// to close. What it appends must need no escaping.
func (e *encoder) open(key string) []byte { return append(append(e.buf, key...), '"') }

func (e *encoder) close(buf []byte) { e.buf = append(buf, '"') }

func (e *encoder) id(key string, id int64) { e.close(strconv.AppendInt(e.open(key), id, 10)) }

func (e *encoder) time(key string, t time.Time, layout string) {
	e.close(t.UTC().AppendFormat(e.open(key), layout))
}

func (e *encoder) string(key, s string) { e.close(appendEscaped(e.open(key), s, &jsonEscapes)) }

// tweetText also escapes the three characters that X does.
func (e *encoder) tweetText(key string, text []byte) {
	e.close(appendEscaped(e.open(key), text, &tweetEscapes))
}

// array writes n elements, which item appends.
func (e *encoder) array(key string, n int, item func(i int)) {
	e.buf = append(append(e.buf, key...), '[')
	for i := range n {
		if i > 0 {
			e.raw(",")
		}
		item(i)
	}
	e.raw("]")
}

// escapes maps a byte to its replacement, if it has one.
type escapes [256]string

var jsonEscapes, tweetEscapes = makeEscapes()

func makeEscapes() (json, tweet escapes) {
	const hex = "0123456789abcdef"
	for c := range ' ' {
		json[c] = `\u00` + string(hex[c>>4]) + string(hex[c&15])
	}
	json['\n'], json['"'], json['\\'] = `\n`, `\"`, `\\`
	tweet = json
	tweet['&'], tweet['<'], tweet['>'] = "&amp;", "&lt;", "&gt;"
	return json, tweet
}

func appendEscaped[Text string | []byte](b []byte, text Text, table *escapes) []byte {
	start := 0
	for i := range len(text) {
		if escape := table[text[i]]; escape != "" {
			b = append(append(b, text[start:i]...), escape...)
			start = i + 1
		}
	}
	return append(b, text[start:]...)
}
