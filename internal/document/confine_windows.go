package document

// giveUpAccess has nothing to give up: a running process cannot shut itself out of files and the network here.
func giveUpAccess() {}
