//! Reading a script's source without running it: TypeScript and static warnings.
