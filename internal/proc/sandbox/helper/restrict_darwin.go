package helper

// restrict has nothing to add to Seatbelt.
func restrict(Spec) error { return nil }
