# The agent's code may list and read the notes, and cannot change them.
tools: [fs/list_directory, fs/read_text_file]
