package apptest

import (
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/zstd"
)

// Arrow shares its zstd coders between goroutines, and makes them on first use.
// One made under a fake clock would be bound to that test, so both are made here.
func init() {
	codec, err := compress.GetCodec(compress.Codecs.Zstd)
	if err != nil {
		panic(err)
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithZeroFrames(true), zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		panic(err)
	}
	codec.Decode(nil, encoder.EncodeAll([]byte("first use"), nil))
	compress.RegisterCodec(compress.Codecs.Zstd, sharedEncoder{codec.(compress.ErrorCodec), encoder})
}

type sharedEncoder struct {
	compress.ErrorCodec
	encoder *zstd.Encoder
}

func (s sharedEncoder) EncodeLevel(dst, src []byte, _ int) []byte {
	return s.encoder.EncodeAll(src, dst[:0])
}
