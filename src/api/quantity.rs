//! Kubernetes quantities, which k8s-openapi leaves as text.

/// The value of `500m`, `4Gi` or `1e9`, or `None` if the text is not a quantity.
pub fn parse_quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let scale = match &text[number.len()..] {
        "" => 1.0,
        "m" => 1e-3,
        suffix => {
            let position =
                |suffixes: [&str; 6]| (1..).zip(suffixes).find(|(_, known)| *known == suffix).map(|(power, _)| power);
            let binary = position(["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|power| 1024f64.powi(power));
            binary.or(position(["k", "M", "G", "T", "P", "E"]).map(|power| 1000f64.powi(power)))?
        }
    };
    let value = number.parse::<f64>().ok()? * scale;
    (value.is_finite() && value >= 0.0).then_some(value)
}

pub(super) fn quantity_at(field: &str, text: &str) -> Result<f64, super::Invalid> {
    let problem = || format!("{text:?} is not a Kubernetes quantity; write it as in 4Gi, 512Mi or 500m");
    parse_quantity(text).ok_or_else(|| super::Invalid::new(field, problem()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        for (text, value) in [("2", 2.0), ("0.5", 0.5), ("500m", 0.5), ("1.5Ki", 1536.0), ("4G", 4e9), ("1e3", 1e3)] {
            assert_eq!(parse_quantity(text), Some(value), "{text}");
        }
    }

    #[test]
    fn refuses_other_spellings() {
        for text in ["", "Gi", "4GB", "4 Gi", "4gi", "-1", "inf", "NaN", "1e999"] {
            assert_eq!(parse_quantity(text), None, "{text}");
        }
    }
}
