package server

type extensionMachine interface{}

func (s *Server) addExtensionRoutes(*router) {}
