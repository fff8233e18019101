//! What runs beside a script.
