package console

import (
	"fmt"
	"maps"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
)

type objectList struct {
	scope
	Objects []objectRow
	Pager   pager
}

type objectRow struct {
	statecore.Object
	Glimpse []token
}

var glimpse = format{room: 110}

func (c *console) objects(r request, v statecore.View) (l objectList, err error) {
	if l.scope, err = r.scope(v); err != nil {
		return l, err
	}
	objects, next, err := v.Query(l.Namespace, statecore.Query{Limit: new(pageSize), After: r.Get("after")})
	for _, o := range objects {
		l.Objects = append(l.Objects, objectRow{o, glimpse.inline(o.Body)})
	}
	l.Pager = r.pageOn("objects", "after", next)
	return l, err
}

const (
	revisionsInPage = 10
	// maxChanges is how many differences are listed for one revision.
	maxChanges = 50
)

type objectPage struct {
	Namespace, ID string
	// Current is nil if the object is deleted or has expired.
	Current   *statecore.Object
	Body      []token
	Cut       bool
	Revisions []revision
	Pager     pager
}

type revision struct {
	statecore.Revision
	Created bool
	Changes []change
	More    int
}

// A change is one place where two revisions differ. The side that has nothing there is nil.
type change struct {
	Path     string
	Old, New []token
}

func (c *console) object(r request, v statecore.View) (p objectPage, _ error) {
	p.Namespace, p.ID = r.namespace(), r.Get("id")
	// The one past the page is what the last is compared with.
	all, err := v.Revisions(p.Namespace, p.ID, r.number("before"), revisionsInPage+1)
	if err != nil {
		return p, err
	}
	if len(all) == 0 {
		return p, fmt.Errorf("object %.80q in namespace %.80q: %w", p.ID, p.Namespace, statecore.ErrNotFound)
	}
	if o, gone := v.Object(p.Namespace, p.ID); gone == nil {
		p.Current = &o
		p.Body, p.Cut = generous.set(o.Body, "\n")
	}
	for i, each := range first(all, revisionsInPage) {
		rev := revision{Revision: each, Created: i+1 == len(all) || all[i+1].Deleted}
		before := map[string]any{}
		if !rev.Created {
			before = contentOf(all[i+1].Object)
		}
		if !each.Deleted {
			rev.compare(nil, before, contentOf(each.Object))
		}
		p.Revisions = append(p.Revisions, rev)
	}
	var next int64
	if len(all) > revisionsInPage {
		next = all[revisionsInPage-1].Seq
	}
	p.Pager = r.pageOn("object", "before", next)
	return p, nil
}

func contentOf(o statecore.Object) map[string]any {
	content, tags := map[string]any{"type": o.Type, "body": o.Body}, map[string]any{}
	for key, value := range o.Tags {
		tags[key] = value
		content["tags"] = tags
	}
	return content
}

// absent stands for a member that one side lacks.
type absent struct{}

func (r *revision) compare(path jsonv.Path, before, after any) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	member := func(of any, step any) any {
		if v, found := jsonv.Get(of, step); found {
			return v
		}
		return absent{}
	}
	switch {
	case wasMap && isMap:
		both := maps.Clone(oldMap)
		maps.Copy(both, newMap)
		for _, key := range jsonv.Keys(both) {
			r.compare(path.With(key), member(before, key), member(after, key))
		}
	case wasList && isList:
		for i := range max(len(oldList), len(newList)) {
			r.compare(path.With(i), member(before, i), member(after, i))
		}
	case before != absent{} && after != absent{} && jsonv.Equal(before, after):
	case len(r.Changes) == maxChanges:
		r.More++
	default:
		r.Changes = append(r.Changes, change{path.String(), side(before), side(after)})
	}
}

func side(v any) []token {
	if v == (absent{}) {
		return nil
	}
	return brief.inline(v)
}
