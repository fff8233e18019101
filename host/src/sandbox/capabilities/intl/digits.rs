//! Rounding a decimal, and choosing its plural form.

use fixed_decimal::{
    Decimal, RoundingIncrement, SignedRoundingMode, UnsignedDecimal, UnsignedRoundingMode,
};
use icu::plurals::{PluralCategory, PluralOperands, PluralRules};

use super::locales;
use crate::sandbox::calls::{Fault, OpResult, Step};

/// Keeps every magnitude well inside the `i16` that `fixed_decimal` counts in.
const MAX_DIGITS: usize = 10_000;

fn too_long() -> Fault {
    Fault::unsupported(format_args!("Formatting a number of more than {MAX_DIGITS} digits"))
}

/// Rounds `number` times ten to the `shift`, to a multiple of `increment` times ten to the
/// `magnitude`. The result has no sign, no exponent and no zeros at the end of its fraction.
pub(super) fn round(_: &Step, args: (String, i16, i16, u8, String)) -> OpResult<String> {
    use {SignedRoundingMode as Signed, UnsignedRoundingMode as Unsigned};
    let (number, shift, magnitude, increment, mode) = args;
    if number.len().max(shift.unsigned_abs().into()).max(magnitude.unsigned_abs().into())
        > MAX_DIGITS
        || number.contains(['e', 'E'])
    {
        return Err(too_long());
    }
    let mode = match mode.as_str() {
        "ceil" => Signed::Ceil,
        "floor" => Signed::Floor,
        "halfCeil" => Signed::HalfCeil,
        "halfFloor" => Signed::HalfFloor,
        "expand" => Signed::Unsigned(Unsigned::Expand),
        "trunc" => Signed::Unsigned(Unsigned::Trunc),
        "halfTrunc" => Signed::Unsigned(Unsigned::HalfTrunc),
        "halfEven" => Signed::Unsigned(Unsigned::HalfEven),
        _ => Signed::Unsigned(Unsigned::HalfExpand),
    };
    let increment = match increment {
        2 => RoundingIncrement::MultiplesOf2,
        5 => RoundingIncrement::MultiplesOf5,
        25 => RoundingIncrement::MultiplesOf25,
        _ => RoundingIncrement::MultiplesOf1,
    };
    let mut decimal = Decimal::try_from_str(&number).map_err(|_| too_long())?;
    decimal.absolute.multiply_pow10(shift);
    decimal.round_with_mode_and_increment(magnitude, mode, increment);
    Ok(decimal.absolute.trimmed_start().trimmed_end().to_string())
}

fn rules(tag: &str, ordinal: bool) -> OpResult<PluralRules> {
    let preferences = (&locales::parse(tag)?).into();
    let rules = if ordinal {
        PluralRules::try_new_ordinal(preferences)
    } else {
        PluralRules::try_new_cardinal(preferences)
    };
    rules.map_err(|_| Fault::unsupported(format_args!("The plural rules of {tag}")))
}

pub(super) fn name_of(category: PluralCategory) -> &'static str {
    match category {
        PluralCategory::Zero => "zero",
        PluralCategory::One => "one",
        PluralCategory::Two => "two",
        PluralCategory::Few => "few",
        PluralCategory::Many => "many",
        PluralCategory::Other => "other",
    }
}

/// `digits` are as they will be shown, and `exponent` is that of a compact form such as "million".
pub(super) fn plural(
    _: &Step,
    (tag, ordinal, digits, exponent): (String, bool, String, u8),
) -> OpResult<&'static str> {
    if digits.len() > MAX_DIGITS || digits.contains(['e', 'E']) {
        return Err(too_long());
    }
    let decimal = UnsignedDecimal::try_from_str(&digits).map_err(|_| too_long())?;
    Ok(name_of(
        rules(&tag, ordinal)?
            .category_for(PluralOperands::from_significand_and_exponent(&decimal, exponent)),
    ))
}

pub(super) fn plural_categories(
    _: &Step,
    (tag, ordinal): (String, bool),
) -> OpResult<Vec<&'static str>> {
    Ok(rules(&tag, ordinal)?.categories().map(name_of).collect())
}
