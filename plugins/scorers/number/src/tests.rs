use skillwhet_sdk::parse_scoring;

use super::*;

fn grade(scoring: &str, answer: &str) -> Score {
    parse_scoring::<Number>(scoring).unwrap().grade(answer)
}

#[test]
fn reads_the_last_number_as_people_write_it() {
    for (answer, number) in [
        ("17 * 23 = 391.", "391"),
        ("It costs $1,234,567.50.", "1234567.5"),
        ("1\u{202f}234 or 1'234, so \\boxed{1{,}235}", "1235"),
        ("₹12,34,567", "1234567"),
        ("1,2,3", "3"),
        ("10,20,30", "30"),
        ("1,2345", "2345"),
        ("7, 500", "500"),
        ("3-5", "5"),
        ("10%-20%", "20"),
        ("see INV-204", "204"),
        ("on 2024-01-15", "15"),
        ("- 5", "5"),
        ("x = -5", "-5"),
        ("**−5**", "-5"),
        ("答案是-5。", "-5"),
        ("a loss of -$3.50", "-3.5"),
        ("$-3", "-3"),
        ("$3-$5", "5"),
        ("2 cost US$5", "5"),
        ("2 cost USD50", "50"),
        ("-.5", "-0.5"),
        ("Rs.500", "500"),
        ("so...5", "5"),
        ("-0.0", "0"),
        ("1.5E-3", "0.0015"),
        ("6.02 × 10^3", "6020"),
        ("$2 \\times 10^{-2}$", "0.02"),
        ("5em", "5"),
        ("44 g of CO2 per m^2", "44"),
        ("Q3", "3"),
        ("1e999999999", "inf"),
    ] {
        assert_eq!(read::last_number(answer).unwrap().to_string(), number, "{answer}");
    }
}

#[test]
fn reads_numbers_that_are_set_in_latex_or_html() {
    for (answer, number) in [
        (r"\boxed{12,\!500}", "12500"),
        (r"$1,\! 012,\!500$", "1012500"),
        (r"12\,{,}500", "12500"),
        (r"12{,}\,500", "12500"),
        (r"12,\,500", "12500"),
        (r"12\;500", "12500"),
        (r"12\ 500", "12500"),
        (r"12\thinspace 500", "12500"),
        (r"12\text{,}500", "12500"),
        (r"12\\,500", "12500"),
        ("$12~500$", "12500"),
        ("12&nbsp;500", "12500"),
        (r"1{,}12{,}500", "112500"),
        (r"-\$\,12,\!500{.}25", "-12500.25"),
        (r"x = -\!5", "-5"),
        (r"3.141\,592\,6", "3.1415926"),
        (r"1.25\times10^{4}", "12500"),
        (r"1.25\,\cdot\,10^4\,\text{m}^2", "12500"),
        (r"\boxed{-\dfrac{3}{4}}", "-0.75"),
        (r"2\frac12", "2.5"),
        (r"\frac{25,\!000}{2}", "12500"),
        (r"\frac{x}{2} = 7", "7"),
        (r"12,\ 500", "500"),
        (r"12,\; 500", "500"),
        (r"12, \, 500", "500"),
        (r"12,\quad 500", "500"),
        (r"12 \\ 500", "500"),
        (r"12,\!50", "50"),
        ("12~500", "500"),
        ("12 500", "500"),
    ] {
        assert_eq!(read::last_number(answer).unwrap().to_string(), number, "{answer}");
    }
    assert!(grade(r#"{"expected": "12,\\!500"}"#, "12500").hard);
}

#[test]
fn equality_is_exact() {
    assert!(grade(r#"{"expected": "$1,200"}"#, "1200.00").hard);
    assert!(grade(r#"{"expected": 0.1}"#, "0.10").hard);
    assert!(!grade(r#"{"expected": 9007199254740993}"#, "9007199254740992").hard);
    assert!(grade(r#"{"expected": 123456789012345678901234}"#, "123456789012345678901234").hard);
}

#[test]
fn the_tolerance_is_inclusive() {
    let scoring = r#"{"expected": 1, "tolerance": "0.05"}"#;
    for (answer, passes) in [("1.05", true), ("0.95", true), ("1.0501", false), ("1e999", false)] {
        assert_eq!(grade(scoring, answer).hard, passes, "{answer}");
    }
}

#[test]
fn feedback_gives_both_numbers() {
    let feedback = "The last number in the answer must be 391, but it is 381.";
    let check = Check::new("number is 391", false, feedback);
    assert_eq!(grade(r#"{"expected": 391.0}"#, "381").checks, [check]);
    assert!(grade(r#"{"expected": 0}"#, "none").checks[0].feedback.ends_with("there is none."));
    assert!(!grade(r#"{"expected": 0}"#, "").hard);
}

#[test]
fn refuses_what_is_not_one_number() {
    for (scoring, remedy) in [
        ("{}", "`expected` is missing"),
        (r#"{"expected": "3/4"}"#, "not one number"),
        (r#"{"expected": "3,5"}"#, "not one number"),
        (r#"{"expected": [1]}"#, "not one number"),
        (r#"{"expected": 1, "tolerance": -1}"#, "drop the sign"),
        (r#"{"expected": 1, "tolerance": "5%"}"#, "not a percentage"),
        (r#"{"expected": 1, "tolerence": 1}"#, "did you mean `tolerance`?"),
    ] {
        let problem = parse_scoring::<Number>(scoring).err().unwrap();
        assert!(problem.contains(remedy), "{scoring}: {problem}");
    }
}
