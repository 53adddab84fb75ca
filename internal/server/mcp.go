package server

func (s *Server) addMCPRoutes(*router) {}
