package migrate

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// toJSON encodes decoded CBOR, which it consumes.
func toJSON(v any) ([]byte, error) {
	v, err := jsonValue(v)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(v), nil
}

func jsonValue(v any) (_ any, err error) {
	switch v := v.(type) {
	case nil, bool, string:
		return v, nil
	case uint64, int64:
		return json.Number(fmt.Sprint(v)), nil
	case float64:
		return float(v)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = jsonValue(v[i])
		}
		return v, err
	case map[string]any:
		for key, item := range v {
			if v[key], err = jsonValue(item); err != nil {
				return nil, err
			}
		}
		return v, nil
	}
	return nil, fmt.Errorf("JSON has no value like this %T", v)
}

// float keeps the point in 1.0, which a typed client tells from 1.
func float(f float64) (json.Number, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return "", fmt.Errorf("JSON has no number %v", f)
	}
	if size := math.Abs(f); size >= 1e16 || size != 0 && size < 1e-5 {
		return json.Number(strconv.FormatFloat(f, 'e', -1, 64)), nil
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text), nil
}
