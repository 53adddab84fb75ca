package server

func (s *Server) addAutomationRoutes(*router) {}
