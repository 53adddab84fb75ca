package extract

import (
	"encoding/xml"
	"strconv"
	"strings"
)

const maxDepth = 256

// node is an XML element, known by its local name. A nil node is an empty one.
type node struct {
	name     string
	attrs    []xml.Attr
	children []*node
	text     string
}

// readNode reads the element that has just started. Of content that is given in two forms, it keeps the first.
func readNode(decoder *xml.Decoder, start xml.StartElement, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, Damaged
	}
	n := &node{name: start.Name.Local, attrs: start.Attr}
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			child, err := readNode(decoder, token, depth+1)
			if err != nil {
				return nil, err
			}
			if child.name != "Fallback" || len(n.children) == 0 {
				n.children = append(n.children, child)
			}
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			n.text = text.String()
			return n, nil
		}
	}
}

func (n *node) elements() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// child follows names down, taking the first child with each.
func (n *node) child(names ...string) *node {
	if len(names) == 0 {
		return n
	}
	for _, child := range n.elements() {
		if child.name == names[0] {
			return child.child(names[1:]...)
		}
	}
	return nil
}

// all returns the descendants with a name, without looking inside them.
func (n *node) all(name string) (found []*node) {
	for _, child := range n.elements() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.all(name)...)
		}
	}
	return found
}

// attr returns the last attribute with a local name.
func (n *node) attr(name string) (value string) {
	if n != nil {
		for _, attr := range n.attrs {
			if attr.Name.Local == name {
				value = attr.Value
			}
		}
	}
	return value
}

// number returns an attribute as a number from 0 to limit.
func (n *node) number(name string, limit int) int {
	value, _ := strconv.Atoi(n.attr(name)) // a missing one is zero
	return min(max(value, 0), limit)
}

// relation returns the ID of the part or link that the element refers to.
func (n *node) relation() string {
	for _, attr := range n.attrs {
		if attr.Name.Local == "id" && strings.HasSuffix(attr.Name.Space, "relationships") {
			return attr.Value
		}
	}
	return ""
}

func (n *node) content() string {
	if n == nil {
		return ""
	}
	return n.text
}

// by indexes nodes by an attribute.
func by(attr string, nodes []*node) map[string]*node {
	index := map[string]*node{}
	for _, n := range nodes {
		index[n.attr(attr)] = n
	}
	return index
}
