use std::time::Duration;

use tokio::time::{sleep, timeout};
use tonic::{Request, Response, Status};
use upthread_api::{Caller, Error, invalid, note, paging, show};
use upthread_boards::{BoardPeriod, Change};
use upthread_db::{DbError, now};
use upthread_proto::v1::{self, board_admin_service_server::BoardAdminService};
use upthread_store::Attribution;

use super::{board, period};
use crate::BoardKeeper;

const RECOMPUTE_PATIENCE: Duration = Duration::from_secs(20);

#[tonic::async_trait]
impl BoardAdminService for BoardKeeper {
    async fn list_reviews(
        &self,
        request: Request<v1::ListReviewsRequest>,
    ) -> Result<Response<v1::ListReviewsResponse>, Status> {
        self.reviews(request.into_inner()).await.map(Response::new)
    }

    async fn review(
        &self,
        request: Request<v1::ReviewRequest>,
    ) -> Result<Response<v1::ReviewResponse>, Status> {
        self.decide(request).await.map(Response::new)
    }

    async fn adjust_points(
        &self,
        request: Request<v1::AdjustPointsRequest>,
    ) -> Result<Response<v1::AdjustPointsResponse>, Status> {
        let by = reasoned(&request, &request.get_ref().reason)?;
        self.adjust(request.into_inner(), by).await.map(Response::new)
    }

    async fn recompute_period(
        &self,
        request: Request<v1::RecomputePeriodRequest>,
    ) -> Result<Response<v1::RecomputePeriodResponse>, Status> {
        let (by, boards, store) =
            (reasoned(&request, &request.get_ref().reason)?, self.boards()?, &self.store);
        let board = board(&boards, &request.get_ref().board)?;
        let period = period(&boards, board, &request.get_ref().period)?.label;
        let list = BoardPeriod { board: board.name.clone(), period };
        self.save(async {
            let mut transaction = store.begin().await?;
            transaction.feed_boards(&[Change::Recompute(list.clone())]).await?;
            let change = format!("Recomputed {} for {}", list.board, list.period);
            transaction.record_audit(&by, &None, &change).await?;
            transaction.commit().await
        })
        .await?;

        let asked = now();
        let finished = timeout(RECOMPUTE_PATIENCE, async {
            while store.has_inbox_by(asked).await?
                || store.board_state().await?.reopened.contains(&list)
            {
                sleep(Duration::from_millis(100)).await;
            }
            sleep(crate::lists::TRUSTED).await;
            Ok::<_, DbError>(())
        });
        let done = matches!(finished.await, Ok(Ok(())));
        self.recheck_places(&boards, &list).await?;
        Ok(Response::new(v1::RecomputePeriodResponse { done }))
    }

    async fn list_audit(
        &self,
        request: Request<v1::ListAuditRequest>,
    ) -> Result<Response<v1::ListAuditResponse>, Status> {
        const LIST: &str = "audit";
        let request = request.into_inner();
        let size = paging::page_size(request.page_size, 20, 100)?;
        let after = paging::last_in(&request.page_token, LIST)?;
        let mut records = self.store.audit(after, size as u32 + 1).await.map_err(Error::from)?;
        let next_page_token = paging::cut(&mut records, size, LIST, |last| last.place);
        let records = records.into_iter().map(|record| v1::AuditRecord {
            time: show::time(record.place.0),
            author: record.by.author,
            change: record.change,
            reason: record.by.note,
        });
        Ok(Response::new(v1::ListAuditResponse { records: records.collect(), next_page_token }))
    }
}

impl BoardKeeper {
    pub(super) async fn save(
        &self,
        transaction: impl Future<Output = Result<(), DbError>>,
    ) -> Result<(), Error> {
        Ok(self.store.database().unless_hung(transaction).await?)
    }
}

fn reasoned<T>(request: &Request<T>, reason: &str) -> Result<Attribution, Status> {
    if reason.trim().is_empty() {
        return Err(invalid("reason")("is required, for the audit log"));
    }
    Ok(Attribution { author: Caller::of(request), note: note("reason", reason)? })
}
