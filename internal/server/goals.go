package server

func (s *Server) addGoalRoutes(*router) {}
