"""The hand model: its anatomy, its kinematics, and the state vector that the search works on."""
