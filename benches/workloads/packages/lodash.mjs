import _ from "lodash";

output.pairs = _.chunk([1, 2, 3], 2);
