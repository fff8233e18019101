import { formatInTimeZone, fromZonedTime } from "date-fns-tz";
import dayjs from "dayjs";
import advanced from "dayjs/plugin/advancedFormat.js";
import timezone from "dayjs/plugin/timezone.js";
import utc from "dayjs/plugin/utc.js";
for (const plugin of [utc, timezone, advanced]) dayjs.extend(plugin);
const at = "2024-07-01T04:00:00Z";
output.r = [
  dayjs(at).tz("America/New_York").format("YYYY-MM-DD HH:mm Z z"),
  dayjs.tz("2024-01-01 00:00", "Asia/Kolkata").toISOString(),
  dayjs.tz.guess(),
  formatInTimeZone(at, "America/New_York", "yyyy-MM-dd HH:mm zzz zzzz XXX"),
  fromZonedTime("2024-10-27 02:30", "Europe/Berlin").toISOString(),
];
