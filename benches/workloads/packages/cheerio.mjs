import { load } from "cheerio";

output.text = load("<p>hi</p>")("p").text();
