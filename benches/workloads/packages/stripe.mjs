import Stripe from "stripe";

output.create = typeof new Stripe("sk_test_1").customers.create;
