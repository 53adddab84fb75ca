package wire

import (
	"slices"

	"ambit/internal/imaging"
	"ambit/internal/llm"
	"ambit/internal/msg"
)

// The most that one request shows. Azure takes 50 images, and Gemini 20 MB for the whole request, in base64.
const (
	maxImages     = 50
	maxImageBytes = 12 << 20
	// maxSuspects bounds the images that are left out in turn to find the one that a service refuses.
	maxSuspects = 8
)

// What stands in for an image.
const (
	unseenImage  = "[An image is left out: this model cannot take it.]"
	oldImage     = "[An earlier image is left out to make room for newer ones.]"
	refusedImage = "[An image is left out: the provider refused it.]"
)

// imageSet decides which of a conversation's images are sent, and in what form.
// The oldest go in batches, so that most requests still extend the last.
type imageSet struct {
	messages map[*llm.Message]*imageMessage
	// unbound holds the copies of the replies that were written while an image, now too old, was shown.
	unbound map[*llm.Message]*llm.Message
	// shown holds the images of the latest request, oldest first.
	shown []*imageState
	// maxCount, if not zero, is a lower limit that a refusal has taught.
	maxCount int
	// lowered says that maxCount has changed since the latest request, which may affect any reply.
	lowered bool
	// textOnly says that the model takes no images.
	textOnly bool
	// trial is those of the suspects that the request leaves out, to see whether it then passes. trials counts such tries.
	trial, suspects []*imageState
	trials          int
}

// imageMessage is a message with images, and the copy of it that is sent.
type imageMessage struct {
	images []*imageState
	sent   *llm.Message
}

type imageState struct {
	image  llm.Image
	weight int
	// fitted says that image has been through imaging.Fit; accepted, that the service has taken it.
	fitted, accepted bool
	// fault says why it is never sent. note is what stands in for it now, if anything.
	fault, note string
}

// prepare returns the messages as they are sent. One keeps its pointer for as long as it stays the same.
func (s *imageSet) prepare(messages []*llm.Message) []*llm.Message {
	present := map[*llm.Message]*imageMessage{}
	var order []*imageMessage
	for _, message := range messages {
		if entry := s.entryOf(message); entry != nil && present[message] == nil {
			present[message] = entry
			order = append(order, entry)
		}
	}
	earlier := s.unbound
	s.messages, s.shown, s.unbound = present, nil, nil
	if len(order) == 0 {
		return messages
	}
	old, cause := s.tooOld(order)
	for _, entry := range order {
		for _, state := range entry.images {
			if note := s.noteFor(state, old > 0); note != state.note {
				state.note, entry.sent = note, nil
			}
			if state.note == "" {
				s.shown = append(s.shown, state)
			}
			old--
		}
	}
	sent, changed := slices.Clone(messages), false
	s.unbound = map[*llm.Message]*llm.Message{}
	for i, message := range messages {
		if entry := present[message]; entry != nil {
			sent[i] = entry.copyOf(message)
			changed = cause != nil && entry != cause && (changed || entry == order[0])
		} else if message.Role == llm.Assistant && (changed || s.lowered || earlier[message] != nil) {
			if sent[i] = earlier[message]; sent[i] == nil {
				sent[i] = new(*message)
				sent[i].PrefixChanged = true
			}
			s.unbound[message] = sent[i]
		}
	}
	s.lowered = false
	return sent
}

func (s *imageSet) entryOf(message *llm.Message) *imageMessage {
	if entry := s.messages[message]; entry != nil || message.Role == llm.Assistant {
		return entry
	}
	var states []*imageState
	for _, part := range message.Parts {
		for _, image := range imagesOf(part) {
			states = append(states, &imageState{image: image, weight: imaging.MaxFittedSize(image.Data)})
		}
	}
	if states == nil {
		return nil
	}
	return &imageMessage{images: states}
}

func imagesOf(part llm.Part) []llm.Image {
	switch {
	case part.Kind == llm.KindImage && part.Image != nil:
		return []llm.Image{*part.Image}
	case part.Kind == llm.KindResult && part.Result != nil:
		return part.Result.Images
	}
	return nil
}

// tooOld returns how many of the first images are left out, and the last message to cause that.
// Each time a message passes a limit, older ones go until half is used. That depends on
// the history alone, so a resumed conversation sends the same.
func (s *imageSet) tooOld(order []*imageMessage) (old int, cause *imageMessage) {
	limit := maxImages
	if s.maxCount > 0 {
		limit = s.maxCount
	}
	var weights []int
	size := 0
	over := func(share int) bool { return len(weights)-old > limit/share || size > maxImageBytes/share }
	for _, entry := range order {
		earlier := len(weights)
		for _, state := range entry.images {
			weights = append(weights, state.weight)
			size += state.weight
		}
		if !over(1) {
			continue
		}
		cause = entry
		for over(1) || over(2) && old < earlier {
			size -= weights[old]
			old++
		}
	}
	return old, cause
}

func (s *imageSet) noteFor(state *imageState, old bool) string {
	switch {
	case s.textOnly:
		return unseenImage
	case old:
		return oldImage
	case slices.Contains(s.trial, state):
		return refusedImage
	case !state.fitted:
		fitted, err := imaging.Fit(state.image.Data)
		state.image, state.fitted = fitted.Image, true
		if err != nil {
			state.fault = "[An image is left out: it " + err.Error() + ".]"
		}
	}
	return state.fault
}

// copyOf returns the message with each image fitted, or replaced by its note.
func (e *imageMessage) copyOf(message *llm.Message) *llm.Message {
	if e.sent != nil {
		return e.sent
	}
	e.sent = new(*message)
	e.sent.Parts = slices.Clone(message.Parts)
	rest := e.images
	for i, part := range message.Parts {
		states := rest[:len(imagesOf(part))]
		rest = rest[len(states):]
		switch {
		case len(states) == 0:
		case part.Kind == llm.KindResult:
			e.sent.Parts[i].Result = withImages(*part.Result, states)
		case states[0].note != "":
			e.sent.Parts[i] = llm.Text(states[0].note)
		default:
			e.sent.Parts[i].Image = &states[0].image
		}
	}
	return e.sent
}

func withImages(result llm.Result, states []*imageState) *llm.Result {
	result.Images = nil
	for _, state := range states {
		if state.note == "" {
			result.Images = append(result.Images, state.image)
		} else {
			result.Text += "\n" + state.note
		}
	}
	return &result
}

// adapt reports whether the failure blames images, and a request with fewer can be tried.
func (s *imageSet) adapt(failure *Failure, notify func(*msg.Message)) bool {
	switch {
	case len(s.shown) == 0 || !failure.mentions("image", "multimodal", "multi-modal", "vision "):
		return false
	case len(s.shown) > 1 && failure.mentions("too many image", "number of image", "images per", "image(s)", "at most", "much media", "max_image"):
		s.maxCount, s.lowered = len(s.shown)*2/3, true
		return true
	case !failure.mentions("not support image", "that support image", "image input", "multimodal", "multi-modal", "vision ") && s.nextTrial():
		return true
	}
	s.textOnly, s.trial = true, nil
	notify(msg.New("provider.images_refused", "The provider refused an image, so this model is told of images but not shown them."))
	return true
}

// nextTrial leaves out one of the images that the service has not taken before,
// the newest first, and in the end all of them.
func (s *imageSet) nextTrial() bool {
	if s.trials == 0 {
		s.suspects = slices.DeleteFunc(slices.Clone(s.shown), func(state *imageState) bool { return state.accepted })
	}
	s.trials++
	switch count := len(s.suspects); {
	case s.trials <= min(count, maxSuspects):
		s.trial = s.suspects[count-s.trials:][:1]
	case len(s.trial) < count:
		s.trial = s.suspects
	default:
		return false
	}
	return true
}

// accept records that a request has passed, so what its trial left out was at fault.
func (s *imageSet) accept(notify func(*msg.Message)) {
	for _, state := range s.shown {
		state.accepted = true
	}
	for _, state := range s.trial {
		state.fault = refusedImage
	}
	if len(s.trial) > 0 {
		notify(msg.New("provider.image_refused", "The provider refused an image, which is left out."))
	}
}

func (s *imageSet) endTrials() { s.trial, s.suspects, s.trials = nil, nil, 0 }
