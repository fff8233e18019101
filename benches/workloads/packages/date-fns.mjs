import { addDays, format } from "date-fns";

output.day = format(addDays(new Date(2020, 1, 1), 3), "yyyy-MM-dd");
