package archive

import (
	"github.com/DataDog/zstd"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

// Compressing the responses is much of an import's work, and the C library is
// faster at it than Arrow's own codec.
func init() { compress.RegisterCodec(compress.Codecs.Zstd, cZstd{}) }

type cZstd struct{}

func (c cZstd) Encode(dst, src []byte) []byte { return c.EncodeLevel(dst, src, zstd.BestSpeed) }

func (cZstd) EncodeLevel(dst, src []byte, level int) []byte {
	return must(zstd.CompressLevel(dst, src, level))
}

func (cZstd) CompressBound(size int64) int64 { return int64(zstd.CompressBound(int(size))) }

func (c cZstd) Decode(dst, src []byte) []byte { return must(c.DecodeWithError(dst, src)) }

func (cZstd) DecodeWithError(dst, src []byte) ([]byte, error) { return zstd.Decompress(dst, src) }

// must serves the methods to which Arrow gives no way to fail.
func must(bytes []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return bytes
}
