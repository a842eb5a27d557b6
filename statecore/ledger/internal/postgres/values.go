package postgres

import (
	"bytes"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// The ledger has three types: integers, text and bytes. A truth value is 1 or 0. All travel in binary.
var binaryFormat = []int16{pgtype.BinaryFormatCode}

// PostgreSQL's text has no NUL. These keep the order of texts, and leave JSON as it is.
var (
	escaper   = strings.NewReplacer("\x00", "\x01\x01", "\x01", "\x01\x02")
	unescaper = strings.NewReplacer("\x01\x01", "\x00", "\x01\x02", "\x01")
)

// escape also mends what is not UTF-8. No such text is stored, and a search for it finds nothing.
func escape(text string) string {
	if strings.IndexByte(text, 0) >= 0 || strings.IndexByte(text, 1) >= 0 {
		text = escaper.Replace(text)
	}
	return strings.ToValidUTF8(text, "\x01\x03")
}

func unescape(text string) string {
	if strings.IndexByte(text, 1) < 0 {
		return text
	}
	return unescaper.Replace(text)
}

// encode returns the values of a statement's arguments, and their types. That of a NULL is left to the server.
func encode(args []any) (values [][]byte, types []uint32, _ error) {
	values, types = make([][]byte, len(args)), make([]uint32, len(args))
	for i, arg := range args {
		plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
		if err != nil {
			return nil, nil, err
		}
		switch plain := plain.(type) {
		case nil:
		case bool:
			values[i], types[i] = make([]byte, 8), pgtype.Int8OID
			if plain {
				values[i][7] = 1
			}
		case int64:
			values[i], types[i] = binary.BigEndian.AppendUint64(nil, uint64(plain)), pgtype.Int8OID
		case string:
			values[i], types[i] = []byte(escape(plain)), pgtype.TextOID
		case []byte:
			values[i], types[i] = plain, pgtype.ByteaOID
		default:
			return nil, nil, fmt.Errorf("internal error: a %T cannot be stored", arg)
		}
	}
	return values, types, nil
}

// decode keeps nothing of data.
func decode(data []byte, typ uint32) any {
	if data == nil {
		return nil
	}
	switch typ {
	case pgtype.BoolOID:
		return int64(data[0])
	case pgtype.Int4OID:
		return int64(int32(binary.BigEndian.Uint32(data)))
	case pgtype.Int8OID:
		return int64(binary.BigEndian.Uint64(data))
	case pgtype.TextOID:
		return unescape(string(data))
	}
	return bytes.Clone(data)
}
