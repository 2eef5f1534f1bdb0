package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"sorsa-etl/internal/lenient"
	"sorsa-etl/schemas"
)

func (e *exam) tooFewSeen() Check { return untested("only %d tweets were seen", len(e.tweets)) }

// nestedFields are those of a tweet that hold other rows, and so have no column.
var nestedFields = []string{"user", "quoted_status", "retweeted_status"}

func (e *exam) fields() Check {
	if len(e.tweets) < enough {
		return e.tooFewSeen()
	}
	var tweets []object
	for _, t := range e.tweets {
		tweets = append(tweets, t.object)
	}
	wrong, unknown := compareFields(schemas.Tweets, tweets, nestedFields)
	wrongOfUsers, unknownOfUsers := compareFields(schemas.Users, e.users, nil)
	wrong, unknown = append(wrong, wrongOfUsers...), append(unknown, unknownOfUsers...)
	var also string
	if len(unknown) > 0 {
		also = "; new, and kept only in responses: " + strings.Join(unknown, ", ")
	}
	if len(wrong) > 0 {
		return broken("%s%s", strings.Join(wrong, "; "), also)
	}
	return held("%d tweets and %d accounts had every field%s", len(tweets), len(e.users), also)
}

// compareFields says which of a table's fields the objects never have or mostly cannot be read in, and which of theirs it lacks.
func compareFields(table *schemas.Table, objects []object, nested []string) (wrong, unknown []string) {
	sent := make(map[string]bool)
	for _, o := range objects {
		for field := range o {
			sent[field] = true
		}
	}
	columns := slices.Clone(table.Columns)
	for _, field := range nested {
		columns = append(columns, schemas.Column{Fields: []string{field}, Storage: schemas.AsJSON})
	}
	for _, column := range columns {
		if len(column.Fields) > 0 && !slices.ContainsFunc(column.Fields, func(field string) bool { return sent[field] }) {
			wrong = append(wrong, fmt.Sprintf("no %s has %s", strings.TrimSuffix(table.Name, "s"), column.Fields[0]))
		}
		for _, field := range column.Fields {
			delete(sent, field)
			if i := slices.IndexFunc(objects, func(o object) bool { return o.has(field) && !fits(o.value(field), column.Storage) }); i >= 0 {
				wrong = append(wrong, fmt.Sprintf("%s.%s cannot be read from %.40s", table.Name, field, objects[i][field]))
			}
		}
	}
	for _, field := range slices.Sorted(maps.Keys(sent)) {
		unknown = append(unknown, fmt.Sprintf("%s.%.40s", table.Name, field))
	}
	return wrong, unknown
}

// fits reports whether a value can be read into a column. Times have a check of their own.
func fits(value *jx.Decoder, storage schemas.Storage) (ok bool) {
	raw, _ := value.Raw()
	if string(raw) == `""` {
		return true
	}
	switch d := jx.DecodeBytes(raw); storage {
	case schemas.AsInt:
		_, ok, _ = lenient.Int(d)
	case schemas.AsBool:
		_, ok, _ = lenient.Bool(d)
	case schemas.AsJSON:
		ok = d.Next() == jx.Array || d.Next() == jx.Object
	default:
		_, ok, _ = lenient.Text(d)
	}
	return ok
}

func (e *exam) dates() Check {
	dated := where(e.tweets, func(t tweet) bool { return t.text("created_at") != "" })
	if len(dated) < enough {
		return untested("only %d tweets with a created_at were seen", len(dated))
	}
	for _, t := range dated {
		posted, _ := lenient.Time(t.value("created_at"))
		joined, _ := lenient.Time(t.author.value("created_at"))
		switch {
		case posted.IsZero():
			return broken("a tweet's created_at of %.40q cannot be read", t.text("created_at"))
		case joined.IsZero() && t.author.text("created_at") != "":
			return broken("an account's created_at of %.40q cannot be read", t.author.text("created_at"))
		case posted.Sub(time.Unix(t.second, 0)).Abs() > 2*time.Second:
			return broken("the tweet %d is dated %s, but its id says %s", t.ID, clock(posted.Unix()), clock(t.second))
		}
	}
	return held("%d dates such as %.40q agreed with their ids", len(dated), dated[0].text("created_at"))
}

// withText counts the distinct tweets whose text matches.
func (e *exam) withText(pattern *regexp.Regexp) int {
	ids := make(map[int64]bool)
	for _, t := range where(e.tweets, func(t tweet) bool { return pattern.MatchString(t.text("full_text")) }) {
		ids[t.ID] = true
	}
	return len(ids)
}

var (
	special       = regexp.MustCompile(`[&<>]`)
	escaped       = regexp.MustCompile(`&(amp|lt|gt);`)
	escapedBeyond = regexp.MustCompile(`&amp;(amp|lt|gt);|&(quot|apos|#\d+|#x[[:xdigit:]]+);`)
	anyLink       = regexp.MustCompile(`https?://`)
	shortLink     = regexp.MustCompile(`https?://t\.co/`)
)

// escaping goes by the majority, since an author can type a code too.
func (e *exam) escaping() Check {
	switch all, beyond := e.withText(special), e.withText(escapedBeyond); {
	case beyond > 1 && 2*beyond > all:
		return broken("%d of the %d texts with such characters were escaped twice, or had other codes", beyond, all)
	case all < 2 || 2*beyond > all:
		return untested("only %d of the texts that were seen had &, < or >", all)
	default:
		return held("%d of the %d texts with &, < or > had them escaped, once", e.withText(escaped)-beyond, all)
	}
}

// links allows for some short ones, since those of photos and videos may stay so.
func (e *exam) links() Check {
	switch all, short := e.withText(anyLink), e.withText(shortLink); {
	case all < enough:
		return untested("only %d of the texts that were seen had a link", all)
	case short == all:
		return broken("all %d texts with links had them as t.co", all)
	default:
		return held("%d of the %d texts with links had no t.co link", all-short, all)
	}
}
