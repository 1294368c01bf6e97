//! What formulas may read and call, taken from the lists that they are compiled against.

use upthread_formula::{FUNCTIONS, Factor, Function};
use upthread_policy::boards::{COMMENT_FACTORS, TOPIC_FACTORS};
use upthread_proto::v1::{GetFormulaReferenceResponse, ReferenceEntry};

pub(super) fn reference() -> GetFormulaReferenceResponse {
    let vocabulary = upthread_scoring::vocabulary();
    GetFormulaReferenceResponse {
        factors: vocabulary.iter().filter(|entry| !entry.online).map(factor).collect(),
        rerank_factors: vocabulary.iter().filter(|entry| entry.online).map(factor).collect(),
        hot_list_factors: TOPIC_FACTORS.iter().map(factor).collect(),
        rule_factors: COMMENT_FACTORS.iter().map(factor).collect(),
        functions: FUNCTIONS.iter().map(function).collect(),
    }
}

fn factor(&Factor { name, description, .. }: &Factor) -> ReferenceEntry {
    ReferenceEntry { name: name.into(), description: description.into(), ..Default::default() }
}

fn function(&Function { name, description, parameters, .. }: &Function) -> ReferenceEntry {
    ReferenceEntry {
        name: name.into(),
        description: description.into(),
        parameters: parameters.into(),
    }
}
