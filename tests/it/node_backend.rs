//! node_backend
