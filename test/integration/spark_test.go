package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"sorsa-etl/test/binary"
)

// cookbook is in Spark's dialect, which differs here only in saying explode for unnest.
var cookbook = map[string]string{
	"tweets by day": `SELECT CAST(created_at AS DATE) AS day, count(*) AS tweets, CAST(sum(likes_count) AS BIGINT) AS likes
		FROM tweets JOIN tweet_sources ON id = tweet_id WHERE kind = 'search' GROUP BY 1 ORDER BY 1`,
	"top hashtags": `SELECT lower(tag) AS hashtag, count(*) AS uses FROM (SELECT explode(hashtags) AS tag FROM tweets)
		GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
	"media by author": `SELECT u.id, u.username, m.item.type AS type, count(*) AS items
		FROM (SELECT user_id, explode(media) AS item FROM tweets) m JOIN users u ON u.id = m.user_id
		GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 3 LIMIT 10`,
}

func (w filled) testSpark(t *testing.T) {
	dir := t.TempDir()
	queries, err := json.Marshal(cookbook)
	if err != nil {
		t.Fatal(err)
	}
	mustRun(t, dir, sparkEnv(t, dir), tool(t, enginesPrefix, "python"), script("spark_dump.py"), w.parquet, string(queries))
	report := decode[struct {
		Types   map[string]map[string]string
		Answers map[string][]map[string]any
	}](t, read(t, dir, "report.json"))

	for _, table := range published {
		for _, column := range table.Columns {
			if got, want := report.Types[table.Name][column.Name], sparkType(column.Type); got != want {
				t.Errorf("%s.%s is %q, want %q", table.Name, column.Name, got, want)
			}
		}
	}
	w.checkDump(t, dir)
	for name, query := range cookbook {
		want := duckdb[map[string]any](t, w.database, strings.ReplaceAll(query, "explode(", "unnest("))
		if got := report.Answers[name]; len(want) < 2 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: Spark gives %v, and DuckDB %v", name, got, want)
		}
	}
}

func sparkEnv(t *testing.T, dir string) []string {
	python := tool(t, enginesPrefix, "python")
	return []string{
		"HOME=" + dir, farZone, "PATH=" + filepath.Dir(python) + ":/usr/bin:/bin", "PYSPARK_PYTHON=" + python,
		"JAVA_HOME=" + filepath.Join(os.Getenv(enginesPrefix), "lib", "jvm"),
		"PYTHONPATH=" + filepath.Join(binary.Root(), "examples", "engines"), "PYTHONDONTWRITEBYTECODE=1",
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "SPARK_LOCAL_DIRS=" + dir, "AWS_EC2_METADATA_DISABLED=true",
		"PYSPARK_SUBMIT_ARGS=--master local[1] --conf spark.ui.enabled=false --conf spark.sql.shuffle.partitions=1" +
			" --conf spark.driver.bindAddress=127.0.0.1 --conf spark.driver.host=127.0.0.1" +
			" --driver-java-options -XX:TieredStopAtLevel=1 pyspark-shell",
	}
}

func sparkType(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.ListType:
		return "array<" + sparkType(t.Elem()) + ">"
	case *arrow.StructType:
		var members []string
		for _, field := range t.Fields() {
			members = append(members, field.Name+":"+sparkType(field.Type))
		}
		return "struct<" + strings.Join(members, ",") + ">"
	default:
		// Spark would call a time without a zone timestamp_ntz.
		return map[arrow.Type]string{
			arrow.INT64: "bigint", arrow.FLOAT64: "double", arrow.BOOL: "boolean",
			arrow.TIMESTAMP: "timestamp", arrow.STRING: "string", arrow.BINARY: "binary",
		}[t.ID()]
	}
}
