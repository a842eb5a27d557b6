package jsonv

// MapStrings returns a copy of v with each string and map key put through
// change. A key has the path of its value, which is reused between calls.
func MapStrings(v any, change func(Path, string) string) any {
	return mapStrings(make(Path, 0, 8), v, change)
}

func mapStrings(path Path, v any, change func(Path, string) string) any {
	switch v := v.(type) {
	case string:
		return change(path, v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = mapStrings(append(path, i), item, change)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(v))
		for _, key := range Keys(v) {
			path := append(path, key)
			members[change(path, key)] = mapStrings(path, v[key], change)
		}
		return members
	}
	return v
}
