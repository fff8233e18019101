// What a Node child runs before its script.
