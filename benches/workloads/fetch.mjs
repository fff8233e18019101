const response = await fetch(input.url);
output.id = (await response.json()).id;
