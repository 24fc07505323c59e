"""Depth images of triangle meshes: our hand, or a rigged glTF one."""
