package grad

import "slices"

// broadcasting is define for ops that broadcast their inputs. Each formula gives a tensor of the output's shape.
func broadcasting(names string, partials ...partial) {
	summed := make([]partial, len(partials))
	for i, formula := range partials {
		if formula != nil {
			summed[i] = func(s *step) value { return s.unbroadcast(formula(s), s.in[i]) }
		}
	}
	define(names, summed...)
}

func init() {
	broadcasting("Add AddV2", unchanged, unchanged)
	broadcasting("Sub", unchanged, func(s *step) value { return s.neg(s.dy) })
	defineAll("AddN", func(s *step) []value { return slices.Repeat(s.dys, len(s.in)) })
	broadcasting("Mul MulNoNan",
		func(s *step) value { return s.op(s.node.Op(), s.dy, s.conj(s.in[1])) },
		func(s *step) value { return s.op(s.node.Op(), s.conj(s.x), s.dy) })
	broadcasting("Div RealDiv DivNoNan",
		func(s *step) value { return s.op(s.node.Op(), s.dy, s.conj(s.in[1])) },
		func(s *step) value { return s.times(s.dy, s.conj(s.op(s.node.Op(), s.neg(s.y), s.in[1]))) })
	broadcasting("FloorMod", unchanged, func(s *step) value {
		return s.times(s.dy, s.neg(s.op("FloorDiv", s.x, s.in[1])))
	})
	broadcasting("SquaredDifference",
		func(s *step) value { return s.times(twiceRealPart(s), s.minus(s.x, s.in[1])) },
		func(s *step) value { return s.times(twiceRealPart(s), s.minus(s.in[1], s.x)) })
	broadcasting("Pow", powerByBase, powerByExponent)
	broadcasting("Atan2",
		func(s *step) value { return s.times(s.in[1], overSquaredRadius(s)) },
		func(s *step) value { return s.times(s.neg(s.x), overSquaredRadius(s)) })
	broadcasting("Xdivy Xlogy Xlog1py",
		func(s *step) value {
			isUsed := s.cast(s.op("NotEqual", s.x, 0.0), typeOf(s.x))
			return s.times(s.dy, s.conj(s.op(s.node.Op(), isUsed, s.in[1])))
		},
		func(s *step) value {
			numerator, denominator := s.x, s.in[1]
			switch s.node.Op() {
			case "Xdivy":
				numerator = s.neg(s.y)
			case "Xlog1py":
				denominator = s.plus(denominator, 1.0)
			}
			return s.times(s.dy, s.conj(s.op("Xdivy", numerator, denominator)))
		})
}

// twiceRealPart returns twice the real part of dy. The rest has no effect, as a squared difference is always real.
func twiceRealPart(s *step) value { return s.plus(s.dy, s.conj(s.dy)) }

func powerByBase(s *step) value {
	exponent := s.in[1]
	return s.times(s.dy, s.conj(s.times(exponent, s.op("Pow", s.x, s.minus(exponent, 1.0)))))
}

// powerByExponent is zero where the base has no logarithm.
func powerByExponent(s *step) value {
	test := "Greater"
	if isComplex(s.x) {
		test = "NotEqual"
	}
	logarithm := s.op("Log", s.op("SelectV2", s.op(test, s.x, 0.0), s.x, 1.0))
	return s.times(s.dy, s.conj(s.times(s.y, logarithm)))
}

func overSquaredRadius(s *step) value { return s.over(s.dy, s.plus(s.square(s.x), s.square(s.in[1]))) }

// These ops choose among their inputs. A tie goes to the first.
func init() {
	for name, test := range map[string]string{"Maximum": "GreaterEqual", "Minimum": "LessEqual"} {
		broadcasting(name,
			func(s *step) value { return s.when(s.op(test, s.x, s.in[1]), s.dy) },
			func(s *step) value { return s.unless(s.op(test, s.x, s.in[1]), s.dy) })
	}
	below := func(s *step) value { return s.op("Less", s.x, s.in[1]) }
	above := func(s *step) value { return s.op("Greater", s.x, s.in[2]) }
	broadcasting("ClipByValue",
		func(s *step) value { return s.unless(s.op("LogicalOr", below(s), above(s)), s.dy) },
		func(s *step) value { return s.when(below(s), s.dy) },
		func(s *step) value { return s.when(above(s), s.dy) })
	broadcasting("SelectV2", nil,
		func(s *step) value { return s.when(s.x, s.dy) },
		func(s *step) value { return s.unless(s.x, s.dy) })
	define("Select", nil,
		func(s *step) value { return s.op("Select", s.x, s.dy, s.op("ZerosLike", s.dy)) },
		func(s *step) value { return s.op("Select", s.x, s.op("ZerosLike", s.dy), s.dy) })
}
