package control

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"
)

// Plain returns an answer in the form that scripts can count on: each list and
// map is there even when it is empty, and each time is in UTC. What an agent
// sent stays as it is, and so does the original.
func Plain[T any](answer T) T {
	top := reflect.ValueOf(&answer).Elem()
	if top.Kind() != reflect.Interface {
		makePlain(top)
	} else if !top.IsNil() {
		top.Set(plainCopy(top.Elem()))
	}
	return answer
}

func plainCopy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	makePlain(copied)
	return copied
}

// makePlain changes v itself, and copies whatever v points to.
func makePlain(v reflect.Value) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(v.Interface().(time.Time).UTC()))
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
	case t.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if (field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct) && !leftOut(field, member) {
				makePlain(member)
			}
		}
	case t.Kind() == reflect.Pointer && !v.IsNil():
		v.Set(plainCopy(v.Elem()).Addr())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		copied := reflect.MakeSlice(t, v.Len(), v.Len())
		for i := range reflect.Copy(copied, v) {
			makePlain(copied.Index(i))
		}
		v.Set(copied)
	case t.Kind() == reflect.Map:
		copied := reflect.MakeMapWithSize(t, v.Len())
		for key, member := range v.Seq2() {
			copied.SetMapIndex(key, plainCopy(member))
		}
		v.Set(copied)
	}
}

func leftOut(field reflect.StructField, member reflect.Value) bool {
	tag := field.Tag.Get("json")
	return tag == "-" || strings.Contains(tag, ",omit") && member.IsZero()
}
