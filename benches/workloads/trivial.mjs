output.ok = true;
