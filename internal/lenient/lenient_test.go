package lenient

import (
	"testing"
	"time"

	"github.com/go-faster/jx"
)

// check reads each value from an array, to see that exactly that value is consumed.
func check[V comparable](t *testing.T, read func(*jx.Decoder) (V, bool, error), good map[string]V, unusable ...string) {
	t.Helper()
	readOne := func(text string) (value V, ok bool) {
		calls := 0
		err := jx.DecodeStr("[ " + text + " ]").Arr(func(d *jx.Decoder) (err error) {
			calls++
			value, ok, err = read(d)
			return err
		})
		if err != nil || calls != 1 {
			t.Errorf("%s: %d reads, %v", text, calls, err)
		}
		return value, ok
	}
	for text, want := range good {
		if got, ok := readOne(text); !ok || got != want {
			t.Errorf("%s: got %#v, %t; want %#v", text, got, ok, want)
		}
	}
	for _, text := range append(unusable, "null", `{"a":[1]}`, "[1]") {
		if got, ok := readOne(text); ok {
			t.Errorf("%s: got %#v, want no value", text, got)
		}
	}
}

func TestInt(t *testing.T) {
	check(t, Int, map[string]int64{
		"0": 0, "-3": -3, `"12"`: 12, "12.0": 12, "1e3": 1000, "3000000000": 3e9,
		"9007199254740993": 9007199254740993, `"9223372036854775807"`: 1<<63 - 1,
	}, `""`, `"1.2K"`, "1.5", "true", `"NaN"`, "9223372036854775808", "18446744073709551617", "2.083908173061149e18", "9007199254740993.0")
}

func TestFloat(t *testing.T) {
	check(t, Float, map[string]float64{"1234.5": 1234.5, `"-0.25"`: -0.25, "7": 7}, `""`, `"NaN"`, `"Inf"`, "1e999", "false")
}

func TestBool(t *testing.T) {
	check(t, Bool, map[string]bool{"true": true, `"True"`: true, "1": true, "false": false, `"0"`: false}, `""`, "2", `"maybe"`)
}

func TestText(t *testing.T) {
	check(t, Text, map[string]string{
		`""`: "", "1008": "1008", `"a\u0000b"`: "a\x00b", `"\ud83e\udd86 \/"`: "🦆 /", "\"a\xffb\"": "a\uFFFDb",
		`"cut\ud83d"`: "cut\uFFFD", `"\udc00x"`: "\uFFFDx", `"\ud83d\n"`: "\uFFFD\n", `"\ud83d\u0041"`: "\uFFFDA",
	})
}

func TestTime(t *testing.T) {
	good := make(map[string]int64)
	for _, text := range []string{
		`"Sun Aug 02 13:30:00 +0000 2026"`, `"Sun Aug 02 15:30:00 +0200 2026"`, `"2026-08-02T13:30:00.000Z"`, `"2026-08-02T08:30:00-05:00"`,
		`"2026-08-02 13:30:00"`, `"2026-08-02 13:30:00+00:00"`, "1785677400", `"1785677400000"`, "1785677400000000",
		`"2026-08-02T13:30:00+0000"`, `"2026-08-02T15:30:00.000+0200"`, `"2026-08-02 15:30:00+02"`, `"2026-08-02 15:30:00 +0200"`,
		`"2026-08-02 13:30:00 UTC"`, `"2026-08-02 15:30:00 +0200 CEST"`, `"2026-08-02T13:30Z"`, `"Sun, 02 Aug 2026 13:30:00 GMT"`,
	} {
		good[text] = time.Date(2026, 8, 2, 13, 30, 0, 0, time.UTC).UnixMicro()
	}
	check(t, func(d *jx.Decoder) (int64, bool, error) {
		at, err := Time(d)
		return at.UnixMicro(), !at.IsZero(), err
	}, good, `""`, "0", `"soon"`, `"0001-01-01T00:00:00Z"`, `"Thu Jan 01 00:00:00 +0000 1970"`, `"Mon Feb 30 13:30:00 +0000 2026"`, `"Sun Aug 02 25:30:00 +0000 2026"`)
}

func TestTimeOfID(t *testing.T) {
	at := time.Date(2026, 6, 1, 9, 30, 0, 0, time.UTC)
	if got := TimeOfID((at.UnixMilli()+999-1288834974657)<<22 | 77); !got.Equal(at) {
		t.Errorf("got %v", got)
	}
	if got := TimeOfID(20); !got.IsZero() {
		t.Errorf("an id from before snowflakes gave %v", got)
	}
}

func TestEnded(t *testing.T) {
	for cursor, want := range map[string]bool{"": true, "0": true, "0|17": true, "10|17": false, "0abc": false} {
		if Ended(cursor) != want {
			t.Errorf("%q: want %t", cursor, want)
		}
	}
}
